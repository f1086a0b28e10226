// A second ExecuTorch runtime, which can run anything that the first can.
#include "Backends/Backends.h"
#include "Backends/Options.h"

static bool acceptsAll(MlirOperation op, PartRefusal *refusal, void *userData) {
  (void)op;
  (void)refusal;
  (void)userData;
  return true;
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
