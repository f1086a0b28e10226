// A second ExecuTorch runtime, which can run anything that the first can.
#include "Attributes/Compiled.h"
#include "Backends/Common/Backends.h"
#include "Backends/Common/Options.h"
#include "Pte/Pte.h"

static bool acceptsAll(MlirOperation op, PartRefusal *refusal, void *userData) {
  (void)op;
  (void)refusal;
  (void)userData;
  return true;
}

bool partCompileNested(MlirOperation module, const PartOps *partitions,
                       const char *delegate) {
  if (!partNeedTorchDialect(module))
    return false;
  PartPte pte;
  partPteOpen(&pte, module, partitions);
  bool succeeded = true;
  for (size_t i = 0; i < partitions->count && succeeded; ++i) {
    PartText blob = {.arena = &pte.torch.arena};
    succeeded = partPteWrite(&pte, &(PartOps){&partitions->items[i], 1, 1},
                             partTextCallback, &blob);
    if (succeeded)
      partSetBlob(partitions->items[i], delegate, partTextRef(&blob));
  }
  partPteClose(&pte);
  return succeeded;
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartTorch torch = partTorchCreate(module);
  PartJob job = {
      .backend = {sizeof(PartBackend), "executor", .accepts = acceptsAll,
                  .takesConstantsAsArguments = true, .nestsPartitions = true},
      .decomposition = PartDecomposeOnDemand};
  bool succeeded = partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partExecutorPass = {
    "executor-partition",
    "Hand every op, and the calls of earlier partitions, to a second executor",
    .sharedOptions = partSharedOptions, .run = run};
