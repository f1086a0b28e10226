#include "Folder.h"

#include "Support/Text.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>

const char *ownFolder(PartArena *arena) {
  // Unlike /proc/self/exe, this works in a bare chroot.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives a number.
  const char *started = (const char *)getauxval(AT_EXECFN);
  char *path = PART_NEW(arena, char, PATH_MAX);
  return realpath(started, path) ? dirname(path) : "";
}

void seekProgramsInOwnFolder(void) {
  PartArena arena = {0};
  const char *path = getenv("PATH"), *folder = ownFolder(&arena);
  if (*folder)
    setenv("PATH",
           partFormat(&arena, "%s:%s", path ? path : "/bin:/usr/bin", folder),
           true);
  partArenaRelease(&arena);
}
