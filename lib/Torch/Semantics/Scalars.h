// Does arithmetic on sizes and other scalars at compile time.
#ifndef PART_TORCH_SEMANTICS_SCALARS_H
#define PART_TORCH_SEMANTICS_SCALARS_H

#include "Torch/Dialect/Builder.h"

// Builds the constant that `op` computes from constants and static shapes.
// Returns null if `op` cannot be folded, divides by zero or overflows.
MlirValue partFoldScalar(PartBuilder *builder, MlirOperation op);

// Builds a constant. Returns null unless `type` is a scalar that `value` fits.
MlirValue partBuildScalar(PartBuilder *builder, const PartType *type,
                          long double value, bool isFloat);

#endif
