// Reads a constant's elements in row-major order, whatever its strides.
#ifndef PART_TORCH_SEMANTICS_GATHER_H
#define PART_TORCH_SEMANTICS_GATHER_H

#include "Torch/Semantics/Constants.h"

static inline int64_t partConstantBytes(const PartConstant *constant) {
  return partProduct(constant->sizes, 0, constant->rank) *
         partDtypeInfo(constant->dtype)->bytes;
}

// Returns the bytes from the first element to the last, including any gaps.
MlirStringRef partStorageOf(const PartConstant *constant);
bool partIsRowMajor(const PartConstant *constant);

// Compares the bytes of two constants of one type, whatever their strides.
bool partHaveSameBytes(const PartConstant *a, const PartConstant *b);

// Returns a view of the same bytes with dimension `order[i]` in place `i`.
PartConstant partPermuteConstant(PartArena *arena, const PartConstant *constant,
                                 const int64_t *order);

// `to` must have room for as many bytes as partConstantBytes returns.
void partGatherElements(const PartConstant *constant, char *to);
// Gives the elements to `write` in pieces, and needs little memory.
void partStreamElements(const PartConstant *constant, MlirStringCallback write,
                        void *userData);

// Returns whether every byte of its storage is zero.
bool partIsAllZeros(const PartConstant *constant);

#endif
