#include "Support/Text.h"
#include "Upstream.h"
#include "mlir-c/RegisterEverything.h"

#include <stdlib.h>

#ifdef PART_WHEEL
enum { CanLoadPlugins = false }; // one would bring a second MLIR
#else
enum { CanLoadPlugins = true };
#endif

void handOverCommand(char **argv) {
  for (size_t i = 1; !CanLoadPlugins && argv[i]; ++i) {
    MlirStringRef rest = partRef(argv[i]);
    if (!partMatchesWildcard(partSplit(&rest, '='), partRef("-*load-*-plugin")))
      continue;
    (void)fputs("part-opt: error: the wheel's part-opt cannot load a plugin; "
                "use one that CMake built\n",
                stderr);
    exit(EXIT_FAILURE);
  }
}

void handOverInput(const char *path, const PartInput *input) {
  (void)path, (void)input;
}

void registerUpstream(MlirDialectRegistry registry) {
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
}
