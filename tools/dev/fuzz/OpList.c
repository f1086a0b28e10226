// A file of op names, and the same text as the value of an option.
#include "Harness.h"

#include "Torch/Semantics/OpSet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const PartOpInfo Add = {.name = "aten.add.Scalar",
                                 .mlirName = "torch.aten.add.Scalar",
                                 .key = "aten.add.Scalar"};
  MlirContext context = fuzzContext();
  MlirStringRef text = mlirStringRefCreate((const char *)data, size);
  PartTorch torch = {.context = context};
  PartOpSet set = {0};
  bool isRead = partOpSetAddFile(&torch, &set, fuzzFile(text),
                                 mlirLocationUnknownGet(context));
  FUZZ_REQUIRE(fuzzErrors() == !isRead);
  partOpSetAddAll(&torch, &set, partCopy(&torch.arena, text));
  partOpSetHas(&torch, &set, &Add);
  partTorchDestroy(&torch);
  return 0;
}
