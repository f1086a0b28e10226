// Does arithmetic on sizes and other scalars at compile time.
#ifndef PART_TORCH_SEMANTICS_SCALARS_H
#define PART_TORCH_SEMANTICS_SCALARS_H

#include "Torch/Dialect/Builder.h"

// Builds the constant that `op` computes from constants and static shapes.
// Returns null if `op` cannot be folded, divides by zero or overflows.
MlirValue partFoldScalar(PartBuilder *builder, MlirOperation op);

#endif
