#include "Backends/Targets.h"

#include "Attributes/Attributes.h"
#include "Backends/Arm/Devices.h"
#include "Backends/Common/Backends.h"
#include "Torch/Semantics/Constants.h"
#include "Tosa/Partitions.h"
#include "Xnnpack/Xnnpack.h"

static const PartTarget Targets[] = {
    {.backend = "tosa",
     .pass = &partArmPass,
     .lowersToTosa = true,
     .delegate = "TOSABackend",
     .chooseCompiler = partArmChooseCompiler},
    {.backend = "neuropilot",
     .pass = &partNeuropilotPass,
     .delegate = "NeuropilotBackend"},
    {.backend = "mps", .pass = &partMpsPass, .delegate = "MPSBackend"},
    {.backend = "xnnpack",
     .pass = &partXnnpackPass,
     .delegate = "XnnpackBackend",
     .compile = partXnnCompile,
     .blobIdentifier = "XH00"},
    {.backend = "executor",
     .pass = &partExecutorPass,
     .delegate = "ExecutorBackend",
     .compile = partCompileNested,
     .blobIdentifier = "ET12"},
    {.pass = &partCustomPass},
};

const PartTarget *partTargetAt(size_t index) {
  return index < PART_COUNT(Targets) ? &Targets[index] : NULL;
}

const PartTarget *partTargetOf(MlirOperation partition) {
  const PartTarget *target = Targets;
  while (target->backend &&
         !partEquals(partBackendOf(partition), target->backend))
    ++target;
  return target;
}

bool partHasAllPartitions(MlirOperation module) {
  MlirAttribute tags = partGetAttribute(module, PART_ATTR_PARTITIONS);
  if (!tags.ptr || !mlirAttributeIsADictionary(tags))
    return true;
  PartArena arena = {0};
  PartStringMap found = {0};
  PART_FOR_NESTED_OPS (op, module)
    if (mlirOperationGetNumDiscardableAttributes(op) &&
        partGetAttribute(op, PART_ATTR_TAG).ptr)
      partStringMapAt(&arena, &found,
                      partStringValue(partGetAttribute(op, PART_ATTR_TAG)))
          ->index = true;
  bool hasAll = true;
  for (intptr_t i = 0; hasAll && i < mlirDictionaryAttrGetNumElements(tags);
       ++i) {
    MlirStringRef tag =
        mlirIdentifierStr(mlirDictionaryAttrGetElement(tags, i).name);
    hasAll = partStringMapGet(&found, tag).index ||
             partError(mlirOperationGetLocation(module),
                       PART_ATTR_PARTITIONS
                       " names '%.*s', but that partition is gone; run passes "
                       "such as --inline before the partition pass",
                       PART_SLICE(tag));
  }
  partArenaRelease(&arena);
  return hasAll;
}

void partWarnOfNoPartitions(MlirOperation module, const char *pass) {
  const char *advice = "it must come after a partition pass";
  PART_FOR_NESTED_OPS (op, module) {
    if (partIsPartition(op))
      return;
    if (partGetAttribute(op, PART_ATTR_TAG).ptr) {
      advice = "the ops are only tagged; run --outline-partitions first";
      break;
    }
    advice = partGetAttribute(op, PART_ATTR_REFUSED).ptr ? NULL : advice;
  }
  if (advice)
    partWarning(mlirOperationGetLocation(module), "%s has nothing to do: %s",
                pass, advice);
}

static bool lowersToTosa(MlirOperation function) {
  return partTargetOf(function)->lowersToTosa;
}

// Null if every weight that is to be lowered has its values.
static MlirLocation findAbsentWeight(MlirOperation module) {
  PartTorch torch = partTorchCreate(module);
  MlirLocation found = {0};
  PART_FOR_NESTED_OPS (op, module)
    if (!found.ptr && partOpIs(op, "torch.vtensor.literal") &&
        lowersToTosa(mlirOperationGetParentOperation(op)) &&
        !partIsReadable(&torch, partGetAttribute(op, "value")))
      found = mlirOperationGetLocation(op);
  partTorchDestroy(&torch);
  return found;
}

static bool runLowering(MlirOperation module, const PartOptions *options) {
  (void)options;
  partWarnOfNoPartitions(module, "--lower-to-tosa");
  MlirLocation absent = findAbsentWeight(module);
  if (!partLowerToTosa(module, lowersToTosa))
    return false;
  if (absent.ptr)
    partWarning(
        absent,
        "a weight has no values, so the TOSA can be neither run nor compiled");
  return true;
}

const PartPassSpec partLowerToTosaPass = {
    .name = "lower-to-tosa",
    .summary = "Rewrite each TOSA partition into the tosa dialect",
    .run = runLowering,
};
