// A backend that the user describes on the command line.
#include "Backends/Common/Backends.h"
#include "Backends/Common/Options.h"
#include "Backends/Declared/Target.h"

static bool run(MlirOperation module, const PartOptions *options) {
  const char *name = partOptionText(options, "backend");
  if (name && !partIsBackendName(name))
    return partError(mlirOperationGetLocation(module),
                     "backend is '%s', and must be a letter followed by "
                     "letters, digits, '_' or '-'",
                     name);
  PartTorch torch = partTorchCreate(module);
  PartDeclared target = {&torch, .name = "custom"};
  bool succeeded = partReadDeclared(&target, module, options);
  target.name = name ? name : target.name;
  PartJob job = partDeclaredJob(&target);
  if (!partOptionText(options, "target-file"))
    job.decomposition = PartDecomposeNone;
  succeeded = succeeded && partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partCustomPass = {
    "custom-partition",
    "Partition by a target file or a list of op names, of any dialect",
    (const PartOptionSpec[]){
        {"target-file", PartOptionText, "FILE",
         "The device's ops and limits, in YAML"},
        {"backend", PartOptionText, "NAME",
         "The backend's name (default: the file's, or custom)"},
        {"ops", PartOptionList, "OP,...", "The ops it takes; * is a wildcard"},
        {"ops-file", PartOptionText, "FILE", "More ops, one on each line"},
        {0}},
    partSharedOptions, .run = run};
