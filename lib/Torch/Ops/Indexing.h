// Decodes slices, permutes, padding and index tensors. Failure is as in Call.h.
#ifndef PART_TORCH_OPS_INDEXING_H
#define PART_TORCH_OPS_INDEXING_H

#include "Torch/Ops/Call.h"

typedef struct PartSlice {
  int dim;
  int64_t start, count, step;
} PartSlice;

// Reads what a `slice` or a `select`, or the op that writes one, takes of a
// tensor of `shape`. A dynamic size counts as INT32_MAX.
PartSlice partReadSlice(PartCall *call, const PartInts *shape);
// Reads the order that a `permute`, a `transpose` or a `t` gives.
PartInts partReadOrder(PartCall *call, int rank);

// Each list has an amount for each dimension. A negative one crops.
typedef struct PartPadding {
  PartInts before, after;
} PartPadding;
PartPadding partReadPadding(PartCall *call, int rank);

// What `self[indices]` selects, where those are an op's first two operands.
typedef struct PartIndexing {
  MlirValue indices[PartMaxRank]; // by dimension; null where it is taken whole
  PartInts shape;                 // of the selection
  // The selection's dimensions that the index tensors broadcast to. The others
  // are those taken whole, in order.
  int first, count;
} PartIndexing;

// False unless all shapes are static and each index is an integer tensor.
bool partReadIndexing(PartTorch *torch, MlirOperation op, PartIndexing *out);

#endif
