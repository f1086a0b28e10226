// The wheel's part-opt and part-run, whose code is in PART_LIBRARY. part-run is
// also the full part-opt, as each needs nearly all of MLIR.
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

int main(int argc, char **argv) {
  // A program's $ORIGIN needs /proc, which a bare chroot lacks.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives a number.
  char *self = realpath((const char *)getauxval(AT_EXECFN), NULL), *path = NULL;
  if (!self || asprintf(&path, "%s/" PART_LIBRARY, dirname(self)) < 0) {
    perror("error: cannot find this program's folder");
    free(self);
    return EXIT_FAILURE;
  }
  // Compiled code finds libm among the global symbols.
  void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
  free(self);
  free(path);
  const char *name =
      argc && strcmp(argv[0], "part-opt") == 0 ? "partOptMain" : PART_MAIN;
  int (*run)(int, char **) = library ? dlsym(library, name) : NULL;
  if (run)
    return run(argc, argv);
  (void)fprintf(stderr, "error: %s; install part-opt again\n", dlerror());
  return EXIT_FAILURE;
}
