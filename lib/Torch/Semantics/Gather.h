// A constant's elements in row-major order, whatever its strides.
#ifndef PART_TORCH_SEMANTICS_GATHER_H
#define PART_TORCH_SEMANTICS_GATHER_H

#include "Torch/Semantics/Constants.h"

static inline int64_t partConstantBytes(const PartConstant *constant) {
  return partProduct(constant->sizes, 0, constant->rank) *
         partDtypeInfo(constant->dtype)->bytes;
}

// The bytes from the first element to the last, wherever they lie between.
MlirStringRef partStorageOf(const PartConstant *constant);
bool partIsRowMajor(const PartConstant *constant);

// Whether two constants of one type have the same bytes, whatever their
// strides.
bool partHaveSameBytes(const PartConstant *a, const PartConstant *b);

// The same bytes with dimension `order[i]` in place `i`.
PartConstant partPermuteConstant(PartArena *arena, const PartConstant *constant,
                                 const int64_t *order);

// `to` has room for partConstantBytes.
void partGatherElements(const PartConstant *constant, char *to);
// Gives them to `write` in pieces, and needs little memory.
void partStreamElements(const PartConstant *constant, MlirStringCallback write,
                        void *userData);

#endif
