// Outlined partitions: their specs, and their lowering.
#ifndef PART_TOSA_PARTITIONS_H
#define PART_TOSA_PARTITIONS_H

#include "Torch/Dialect/Torch.h"
#include "Tosa/Build/Spec.h"

// Whether no op or type of torch is left in a partition.
bool partIsLowered(MlirOperation function);

// The spec of a partition, from its compile specs. On failure emits an error.
PART_MUST_USE bool partTosaSpecOf(PartArena *arena, MlirOperation function,
                                  PartTosaSpec *out);

// `module` and the modules that are nested in it.
PartOps partSymbolTables(PartArena *arena, MlirOperation module);

// Rewrites every chosen function under `module`, and its calls. On failure
// emits an error and leaves the module that holds the partition as it was.
PART_MUST_USE bool partLowerToTosa(MlirOperation module,
                                   bool (*isChosen)(MlirOperation));

#endif
