// What is not an archive: telling its format, and the torch dialect's syntax.
#include "Harness.h"

#include "Import/Input.h"
#include "Torch/Dialect/Effects.h"

// Asks what the passes ask of every op, whatever its operands are.
static void inspect(MlirOperation module) {
  PartTorch torch = partTorchCreate(module);
  PartOps ops = {0};
  partCollectOps(&torch.arena, module, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirValue result = partResult(ops.items[i], 0);
    PartInts integers;
    partOpRole(&torch, ops.items[i]);
    partOpEffect(&torch, ops.items[i]);
    partTypeBytes(partTypeOf(&torch, result));
    partConstantInts(result, &integers);
  }
  partTorchDestroy(&torch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  PartArena arena = {0};
  PartInput input;
  const char *path = fuzzFile(mlirStringRefCreate((const char *)data, size));
  if (partInputOpen(&arena, path, &input)) {
    partArenaRelease(&arena);
    return 0;
  }
  MlirContext context = fuzzContext();
  MlirModule module =
      mlirModuleCreateParse(context, partRef(partCopy(&arena, input.mlir)));
  FUZZ_REQUIRE(module.ptr || fuzzErrors());
  if (module.ptr) {
    inspect(mlirModuleGetOperation(module));
    fuzzRoundTrip(mlirModuleGetOperation(module));
    mlirModuleDestroy(module);
  }
  partFileRelease(input.file);
  partArenaRelease(&arena);
  return 0;
}
