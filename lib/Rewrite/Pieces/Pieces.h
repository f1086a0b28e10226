// These builders infer the types of the pieces that they build.
#ifndef PART_REWRITE_PIECES_PIECES_H
#define PART_REWRITE_PIECES_PIECES_H

#include "Rewrite/Pieces/Extents.h"

// The operands of elementwise pieces are tensors or numbers. They are broadcast
// and promoted as in PyTorch, with each cast written out.

// Returns null for a null tensor.
MlirValue partAtenCast(PartRewrite *r, MlirValue tensor, PartDtype dtype);
// Casts to the dtype in which PyTorch computes float functions: f32 or wider.
MlirValue partAtenWiden(PartRewrite *r, MlirValue tensor);
PartDtype partAtenPromoted(PartRewrite *r, MlirValue a, MlirValue b);
// `name` has neither namespace nor overload, as in "exp" and "mul".
MlirValue partAtenUnary(PartRewrite *r, const char *name, MlirValue tensor);
MlirValue partAtenBinary(PartRewrite *r, const char *name, MlirValue a,
                         MlirValue b);
// Builds a binary op with the constant `b`, which becomes an integer if it can
// be one and `a` is not a float.
MlirValue partAtenWith(PartRewrite *r, const char *name, MlirValue a, double b);
MlirValue partAtenWhere(PartRewrite *r, MlirValue condition, MlirValue a,
                        MlirValue b);
// The bounds are numbers, or null.
MlirValue partAtenClamp(PartRewrite *r, MlirValue tensor, MlirValue low,
                        MlirValue high);

static inline MlirValue partAtenAdd(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "add", a, b);
}

static inline MlirValue partAtenSub(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "sub", a, b);
}

static inline MlirValue partAtenMul(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "mul", a, b);
}

static inline MlirValue partAtenDiv(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "div", a, b);
}

// These pieces make tensors.

// Converts a number or a tensor to a tensor of `dtype`.
MlirValue partAtenAsTensor(PartRewrite *r, MlirValue value, PartDtype dtype);
// Multiplies `x` by the op's argument `name`, which does not make floats of an
// integer result.
MlirValue partAtenScaled(PartRewrite *r, MlirValue x, const char *name);
MlirValue partAtenFull(PartRewrite *r, const PartExtents *shape,
                       MlirValue number, PartDtype dtype);
// Builds the tensor 0, 1, 2 and so on.
MlirValue partAtenIota(PartRewrite *r, PartExtent count, PartDtype dtype);
// Fails the rule unless it may spend memory on a table of `count` items.
bool partAtenTableFits(PartRewrite *r, int64_t count);

// These pieces move data. One that would change nothing returns its operand,
// and dimensions may count from the back.

MlirValue partAtenView(PartRewrite *r, MlirValue tensor,
                       const PartExtents *shape);
// Merges the dimensions from `first` up to `end`.
MlirValue partAtenFlatten(PartRewrite *r, MlirValue tensor, int first, int end);
MlirValue partAtenExpand(PartRewrite *r, MlirValue tensor,
                         const PartExtents *shape);
MlirValue partAtenPermute(PartRewrite *r, MlirValue tensor,
                          const PartInts *order);
MlirValue partAtenTranspose(PartRewrite *r, MlirValue tensor, int a, int b);
MlirValue partAtenMoveDim(PartRewrite *r, MlirValue tensor, int from, int to);
MlirValue partAtenUnsqueeze(PartRewrite *r, MlirValue tensor, int dim);
MlirValue partAtenSqueeze(PartRewrite *r, MlirValue tensor, PartDims dims);
// A negative `start` counts from the end.
MlirValue partAtenNarrow(PartRewrite *r, MlirValue tensor, int dim,
                         PartExtent start, PartExtent length);
// Leaves out `front` items at the start and `back` at the end.
MlirValue partAtenTrim(PartRewrite *r, MlirValue tensor, int dim, int64_t front,
                       int64_t back);
// Takes `count` items that are `step` apart.
MlirValue partAtenStrided(PartRewrite *r, MlirValue tensor, int dim,
                          int64_t start, int64_t step, PartExtent count);
MlirValue partAtenSelect(PartRewrite *r, MlirValue tensor, int dim,
                         int64_t index);
MlirValue partAtenIndexSelect(PartRewrite *r, MlirValue tensor, int dim,
                              MlirValue index);
MlirValue partAtenFlip(PartRewrite *r, MlirValue tensor, int dim);
MlirValue partAtenCat(PartRewrite *r, int dim, size_t count,
                      const MlirValue *tensors);
// `amounts` has pairs, from the last dimension backwards. A null `fill` is 0.
MlirValue partAtenPad(PartRewrite *r, MlirValue tensor,
                      const PartExtents *amounts, MlirValue fill);

// These pieces reduce or contract.

MlirType partAtenReducedType(PartRewrite *r, MlirValue tensor, PartDims dims,
                             bool keepsDims, PartDtype dtype);
// `name` is "sum", "mean", "amax", "amin" or "any". The dtype does not change.
MlirValue partAtenReduce(PartRewrite *r, const char *name, MlirValue tensor,
                         PartDims dims, bool keepsDims);
MlirValue partAtenMatmul(PartRewrite *r, MlirValue a, MlirValue b);
// `bias` may be null.
MlirValue partAtenLinear(PartRewrite *r, MlirValue input, MlirValue weight,
                         MlirValue bias);

#endif
