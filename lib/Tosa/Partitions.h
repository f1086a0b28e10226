// Reads the specs of outlined partitions, and lowers them to TOSA.
#ifndef PART_TOSA_PARTITIONS_H
#define PART_TOSA_PARTITIONS_H

#include "Torch/Dialect/Torch.h"
#include "Tosa/Build/Spec.h"

// Returns whether a partition has no torch op or type left.
bool partIsLowered(MlirOperation function);

// Reads a partition's TOSA spec from its compile specs, or emits an error.
PART_MUST_USE bool partTosaSpecOf(PartArena *arena, MlirOperation function,
                                  PartTosaSpec *out);

// Returns `module` and the modules that are nested in it.
PartOps partSymbolTables(PartArena *arena, MlirOperation module);

// Rewrites every chosen function under `module`, and its calls. On failure
// emits an error and leaves the module that holds the partition as it was.
PART_MUST_USE bool partLowerToTosa(MlirOperation module,
                                   bool (*isChosen)(MlirOperation));

#endif
