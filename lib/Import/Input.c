#include "Import/Input.h"

#include "Support/Text.h"

#include <errno.h>

const char *partInputOpen(PartArena *arena, const char *path, PartInput *out) {
  *out = (PartInput){.file = partFileOpen(path),
                     .name = strcmp(path, "-") == 0 ? "<stdin>" : path};
  if (!out->file)
    return partFormat(arena, "%s: error: %s", out->name, strerror(errno));
  out->mlir = partFileContents(out->file);
  out->isArchive = partStartsWith(out->mlir, "PK\3\4");
  return NULL;
}
