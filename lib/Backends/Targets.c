#include "Backends/Targets.h"

#include "Attributes/Attributes.h"
#include "Backends/Backends.h"
#include "Tosa/Partitions.h"

static const PartTarget Targets[] = {
    {.backend = "tosa", .pass = &partArmPass, .lowersToTosa = true},
    {.backend = "neuropilot", .pass = &partNeuropilotPass},
    {.backend = "mps", .pass = &partMpsPass},
    {.backend = "executor", .pass = &partExecutorPass},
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

static bool lowersToTosa(MlirOperation function) {
  return partTargetOf(function)->lowersToTosa;
}

static bool runLowering(MlirOperation module, const PartOptions *options) {
  (void)options;
  return partLowerToTosa(module, lowersToTosa);
}

const PartPassSpec partLowerToTosaPass = {
    .name = "lower-to-tosa",
    .summary = "Rewrite each TOSA partition into the tosa dialect",
    .run = runLowering,
};
