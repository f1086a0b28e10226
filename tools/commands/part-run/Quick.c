#include "Folder.h"
#include "Import/Input.h"
#include "Torch/Dialect/Dialect.h"
#include "Upstream.h"
#include "mlir-c/Dialect/Func.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A pipe is not looked at, since it cannot be read twice.
static bool isArchive(PartArena *arena, const char *path) {
  struct stat status;
  PartInput input;
  if (strcmp(path, "-") == 0 || stat(path, &status) != 0 ||
      !S_ISREG(status.st_mode) || partInputOpen(arena, path, &input))
    return false;
  partFileRelease(input.file);
  return input.isArchive;
}

void handOverJob(Options *options, char **argv) {
  PartArena arena = {0};
  if (isArchive(&arena, options->model) &&
      (!options->against || isArchive(&arena, options->against))) {
    partArenaRelease(&arena);
    return;
  }
  const char *path =
      partFormat(&arena, "%s/" PART_FULL_PROGRAM, ownFolder(&arena));
  execv(path, argv);
  (void)fprintf(stderr, "part-run: error: cannot start %s: %s\n", path,
                strerror(errno));
  _Exit(EXIT_FAILURE);
}

MlirContext createContext(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__func__(), registry);
  partInsertTorchDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  return context;
}
