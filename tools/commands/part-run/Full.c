#include "Runner/Foreign.h"
#include "Torch/Dialect/Dialect.h"
#include "Upstream.h"
#include "mlir-c/RegisterEverything.h"

void handOverJob(Options *options, char **argv) {
  (void)argv;
  options->run.foreign = &partJitRunner;
}

MlirContext createContext(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  partInsertTorchDialects(registry);
  mlirRegisterAllPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirRegisterAllLLVMTranslations(context);
  return context;
}
