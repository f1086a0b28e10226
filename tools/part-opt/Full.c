#include "Upstream.h"
#include "mlir-c/RegisterEverything.h"

void handOverCommand(char **argv) { (void)argv; }

void handOverInput(const char *path, const PartInput *input) {
  (void)path, (void)input;
}

void registerUpstream(MlirDialectRegistry registry) {
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
}
