// The last two steps of a partition pass, on their own.
#include "Partition/Constants.h"
#include "Partition/Outline.h"

static bool runStep(MlirOperation module, bool outlines) {
  PartTorch torch = partTorchCreate(module);
  PartProgram program = partProgramCreate(&torch, module);
  PartTagTable table;
  bool succeeded = partTagTableRead(&program, &table);
  if (succeeded && outlines)
    succeeded = partOutline(&program, &table, (PartOutlineRequest){0});
  else if (succeeded)
    partTagConstants(&program, &table, 0);
  partTorchDestroy(&torch);
  return succeeded;
}

static bool tagConstantData(MlirOperation module, const PartOptions *options) {
  (void)options;
  return runStep(module, false);
}

static bool outlinePartitions(MlirOperation module,
                              const PartOptions *options) {
  (void)options;
  return runStep(module, true);
}

const PartPassSpec partTagConstantsPass = {
    "tag-constant-data",
    "Give each tag its own copy of the weights that its ops read",
    .run = tagConstantData};

const PartPassSpec partOutlinePass = {
    "outline-partitions",
    "Move the ops of each tag into a function; untagged "
    "weights become arguments",
    .run = outlinePartitions};
