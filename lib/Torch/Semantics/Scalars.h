// Arithmetic on sizes and other scalars, done while compiling.
#ifndef PART_TORCH_SEMANTICS_SCALARS_H
#define PART_TORCH_SEMANTICS_SCALARS_H

#include "Torch/Dialect/Builder.h"

// The constant that `op` gives, from constants and static shapes. Null if it
// is no such op, or if it divides by zero or overflows.
MlirValue partFoldScalar(PartBuilder *builder, MlirOperation op);

// A constant of the scalar `type`; null for any other type, or out of range.
MlirValue partBuildScalar(PartBuilder *builder, const PartType *type,
                          long double value, bool isFloat);

#endif
