// PyTorch's rules for slices and index tensors.
#ifndef PART_TORCH_OPS_INDEXING_H
#define PART_TORCH_OPS_INDEXING_H

#include "Torch/Ops/Call.h"

// The elements that the `start`, `end` and `step` of `op` take out of `size`.
bool partReadSlice(PartTorch *torch, MlirOperation op, int64_t size,
                   int64_t *outStart, int64_t *outStep, int64_t *outCount);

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
