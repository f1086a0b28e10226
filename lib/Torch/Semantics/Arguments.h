// An op's constant arguments, by their names in its schema.
#ifndef PART_TORCH_SEMANTICS_ARGUMENTS_H
#define PART_TORCH_SEMANTICS_ARGUMENTS_H

#include "Torch/Semantics/Sizes.h"

// These give `otherwise` for an argument that is missing, None or not constant.
bool partArgumentFlag(PartTorch *torch, MlirOperation op, const char *name,
                      bool otherwise);
// Of a list that may hold one integer for all dimensions, or none.
int64_t partArgumentItem(PartTorch *torch, MlirOperation op, const char *name,
                         int index, int64_t otherwise);

// Fails unless the argument is a dimension of a tensor of `rank`.
bool partArgumentDim(PartTorch *torch, MlirOperation op, const char *name,
                     int rank, int *out);

// Sets the bit of each dimension in `dim`: one, a list of them, or None.
bool partArgumentDims(PartTorch *torch, MlirOperation op, int rank,
                      uint64_t *out);

// The 2 of an op such as avg_pool2d.
int partSpatialRank(PartTorch *torch, MlirOperation op);

#endif
