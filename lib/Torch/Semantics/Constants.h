// Reads the elements of constant tensors and numbers.
#ifndef PART_TORCH_SEMANTICS_CONSTANTS_H
#define PART_TORCH_SEMANTICS_CONSTANTS_H

#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Elements.h"

// A constant points to bytes that belong to the context or the reader's arena.
typedef struct PartConstant {
  PartDtype dtype;
  int rank;
  const int64_t *sizes;
  const int64_t *strides; // in elements; all zero for a splat
  const char *bytes;
} PartConstant;

// Makes a row-major or splat constant. `sizes` and `bytes` are not copied.
PartConstant partConstantOver(PartArena *arena, PartDtype dtype, int rank,
                              const int64_t *sizes, const char *bytes,
                              bool isSplat);

// Returns whether an attribute is dense, or a resource with all of its bytes.
bool partIsReadable(PartTorch *torch, MlirAttribute attribute);
// `attribute` must be readable, and of a known rank.
PartConstant partReadLiteral(PartTorch *torch, PartArena *arena,
                             MlirAttribute attribute);
// Reads a readable literal, or a number as an int64, f64 or bool of rank zero.
bool partReadConstant(PartTorch *torch, PartArena *arena, MlirValue value,
                      PartConstant *out);

static inline PartInts partShapeOfConstant(const PartConstant *constant) {
  return partShapeOf(&(PartType){
      .kind = PartTypeTensor, .rank = constant->rank, constant->sizes});
}

// Returns the address of an element. `index` counts in row-major order.
static inline const char *partElementAt(const PartConstant *constant,
                                        int64_t index) {
  int64_t offset = 0;
  for (int i = constant->rank - 1; i >= 0 && index; --i) {
    offset += index % constant->sizes[i] * constant->strides[i];
    index /= constant->sizes[i];
  }
  return constant->bytes +
         (offset * (int64_t)partDtypeInfo(constant->dtype)->bytes);
}

#endif
