// Implements PyTorch's rules for sizes, dimensions and broadcasting.
#ifndef PART_TORCH_OPS_SIZES_H
#define PART_TORCH_OPS_SIZES_H

#include "Torch/Dialect/Torch.h"

#define PART_INTS(...)                                                         \
  ((PartInts){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),              \
              {__VA_ARGS__}})

// Fails if the list is full.
static inline bool partIntsPush(PartInts *ints, int64_t item) {
  if (ints->count >= PartMaxRank)
    return false;
  ints->items[ints->count++] = item;
  return true;
}

// Returns an empty shape for an unknown rank, and for anything but a tensor.
PartInts partShapeOf(const PartType *type);
MlirType partBuiltinTensorType(const PartInts *shape, MlirType element);
// Reads a dense array of int32 or int64.
PartInts partArrayItems(MlirAttribute array);
// Returns no items unless `shape` is a tosa.const_shape.
PartInts partTosaReadShape(MlirValue shape);
bool partSameSizes(const int64_t *a, const int64_t *b, int count);
bool partSameShape(const PartInts *a, const PartInts *b);
// Multiplies sizes[from] to sizes[to - 1], saturating, or gives PartDynamic.
int64_t partProduct(const int64_t *sizes, int from, int to);

// Returns whether these sizes agree with what `type` knows of its shape.
bool partAdmitsShape(const PartType *type, int rank, const int64_t *sizes);
// Returns `shape` with `middle` in place of its sizes from `first` up to `end`.
PartInts partSplice(PartInts shape, int first, int end, PartInts middle);
// Returns a shape that has `size` at `dim`, and ones elsewhere.
PartInts partShapeAlong(int rank, int dim, int64_t size);

// These return orders for a permute. Equal dimensions give the identity.
PartInts partSwapOrder(int rank, int a, int b);
PartInts partMoveOrder(int rank, int from, int to);

// Returns the dimensions in the order that they have in memory. Only ranks 4
// and 5 can be channels-last.
static inline PartInts partDimOrder(int rank, bool isChannelsLast) {
  return isChannelsLast ? partMoveOrder(rank, 1, rank - 1)
                        : partSwapOrder(rank, 0, 0);
}

// Counts a negative `dim` from the end. Rank zero has the one dimension 0.
bool partWrapDim(int64_t dim, int rank, int *out);
// Returns where a bound of a slice falls, from 0 to `size`.
int64_t partClampBound(int64_t bound, int64_t size);

// These broadcast `*size` or `shape` with `other`, and fail if they do not fit.
// As in torch.export, a dynamic size is taken to equal any size other than 1.
bool partBroadcastSize(int64_t *size, int64_t other);
bool partBroadcast(PartInts *shape, const PartInts *other);

#endif
