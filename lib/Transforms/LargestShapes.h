// The largest results of the ops that shape inference leaves alone: those whose
// sizes depend on data, and those that only a program's kernels compute.
#ifndef PART_TRANSFORMS_LARGESTSHAPES_H
#define PART_TRANSFORMS_LARGESTSHAPES_H

#include "Torch/Semantics/Sizes.h"

// Of the result `index`, for operands of static shapes. False for any other op.
bool partLargestShape(PartTorch *torch, MlirOperation op, intptr_t index,
                      PartInts *out);

#endif
