// The shapes of ATen ops' results, from static operands and constant arguments.
#ifndef PART_TORCH_SEMANTICS_SHAPES_H
#define PART_TORCH_SEMANTICS_SHAPES_H

#include "Torch/Dialect/Torch.h"

// The shape of result `index` of `op`, or of item `index` if its one result is
// a list. False if there is no rule for the op, or its operands do not fit.
PART_MUST_USE bool partInferShape(PartTorch *torch, MlirOperation op,
                                  int64_t index, PartInts *out);

// Gives `visit` the space-separated wildcards of each rule, less `aten.`.
void partListShapeRules(void (*visit)(const char *patterns));

#endif
