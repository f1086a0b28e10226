// A backend that the user describes on the command line.
#include "Backends/Backends.h"
#include "Backends/OpList.h"
#include "Backends/Options.h"

static bool readList(PartOpList *list, MlirOperation module,
                     const PartOptions *options) {
  const char *path = partOptionText(options, "ops-file");
  MlirLocation location = mlirOperationGetLocation(module);
  for (size_t i = 0; partOptionItem(options, "ops", i); ++i)
    partOpSetAddWritten(list->torch, &list->ops,
                        partRef(partOptionItem(options, "ops", i)), location);
  if (!path && !list->ops.written.count)
    return partError(location, "--custom-partition needs ops= or ops-file=");
  if (path && !partOpSetAddFile(list->torch, &list->ops, path, location))
    return false;
  partOpSetWarnOfMistakes(list->torch, &list->ops, module);
  return true;
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *name = partOptionText(options, "backend");
  name = name ? name : "custom";
  if (!partIsBackendName(name))
    return partError(location,
                     "backend is '%s', and must be a letter followed by "
                     "letters, digits, '_' or '-'",
                     name);
  PartTorch torch = partTorchCreate(module);
  PartOpList list = {&torch, .title = "the op list"};
  PartJob job = {
      .backend = {sizeof(PartBackend), name, &list, .accepts = partListAccepts},
      .decomposition = PartDecomposeNone};
  bool succeeded = readList(&list, module, options) &&
                   partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partCustomPass = {
    "custom-partition", "Partition by a list of op names, of any dialect",
    (const PartOptionSpec[]){
        {"backend", PartOptionText, "NAME",
         "The backend's name (default: custom)"},
        {"ops", PartOptionList, "OP,...", "The ops it takes; * is a wildcard"},
        {"ops-file", PartOptionText, "FILE", "More ops, one on each line"},
        {0}},
    partSharedOptions, .run = run};
