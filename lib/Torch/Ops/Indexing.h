// Decodes slices, permutes, padding and index tensors, and fails as in Call.h.
#ifndef PART_TORCH_OPS_INDEXING_H
#define PART_TORCH_OPS_INDEXING_H

#include "Torch/Ops/Call.h"

typedef struct PartSlice {
  int dim;
  int64_t start, count, step;
} PartSlice;

// Reads which part of a tensor of `shape` a `slice` or a `select` takes, or its
// scatter op writes. A dynamic size counts as INT32_MAX.
PartSlice partReadSlice(PartCall *call, const PartInts *shape);
// Reads the order that a `permute`, a `transpose` or a `t` gives.
PartInts partReadOrder(PartCall *call, int rank);

// Each list has an amount for each dimension. A negative one crops.
typedef struct PartPadding {
  PartInts before, after;
} PartPadding;
PartPadding partReadPadding(PartCall *call, int rank);

// Describes what `self[indices]` selects, given an op's first two operands.
typedef struct PartIndexing {
  MlirValue indices[PartMaxRank]; // by dimension; null where it is taken whole
  PartInts shape;                 // of the selection
  // These mark the selection's dimensions that the index tensors broadcast to.
  // Its other dimensions are those taken whole, in order.
  int first, count;
} PartIndexing;

// Fails unless all shapes are static and each index is an integer tensor.
bool partReadIndexing(PartTorch *torch, MlirOperation op, PartIndexing *out);

// Returns whether `value` is a buffer of a static size, or what a loop carries.
bool partIsState(PartTorch *torch, MlirValue value);

#endif
