// Makes constant tensors, and works out ops on them while lowering.
#ifndef PART_TOSA_BUILD_CONSTANTS_H
#define PART_TOSA_BUILD_CONSTANTS_H

#include "Tosa/Build/Emit.h"

// Reads a literal's attribute as a tensor of `dtype`.
PartTensor *partTosaLiteral(PartLowering *lowering, MlirAttribute attribute,
                            PartDtype dtype);
PartTensor *partTosaConstant(PartLowering *lowering, PartConstant constant);
PartTensor *partTosaSplat(PartLowering *lowering, PartDtype dtype,
                          PartInts shape, double value);
PartTensor *partTosaScalar(PartLowering *lowering, PartDtype dtype,
                           double value);
PartTensor *partTosaInteger(PartLowering *lowering, int64_t value);
// Returns a constant of zeros, which the caller fills in before it is used.
// Refuses one that is too large to be worth storing.
PartTensor *partTosaNewConstant(PartLowering *lowering, PartDtype dtype,
                                PartInts shape);
void partTosaSetNumber(PartTensor *constant, int64_t index, double value);
void partTosaSetInteger(PartTensor *constant, int64_t index, int64_t value);

// Returns whether `tensor` is a constant whose elements can be read.
bool partTosaIsConstant(const PartTensor *tensor);
bool partTosaIsSplat(const PartTensor *tensor);
static inline PartConstant partTosaElementsOf(const PartTensor *constant) {
  return (PartConstant){constant->dtype, constant->rank, constant->sizes,
                        constant->strides, constant->bytes};
}
// These read the element at `index`, which counts in row-major order.
double partTosaNumberAt(const PartTensor *constant, int64_t index);
int64_t partTosaIntegerAt(const PartTensor *constant, int64_t index);
// Returns a constant with the same elements, stored in row-major order.
PartTensor *partTosaPack(PartTensor *constant);
PartTensor *partTosaConvertConstant(PartTensor *constant, PartDtype dtype);
// Multiplies each slice along `axis` by its factor.
PartTensor *partTosaScaleConstant(PartTensor *constant, int axis,
                                  const double *factors);

// These build operands: a tensor of one element, and a !tosa.shape.
MlirValue partTosaZeroPoint(PartLowering *lowering, PartDtype dtype,
                            int64_t value);
MlirValue partTosaShapeValue(PartLowering *lowering, PartInts values);
MlirValue partTosaBuildConstant(PartTensor *constant);
// Reads such an operand back. It fails except on a tosa.const.
bool partTosaReadBuilt(PartLowering *lowering, MlirValue value,
                       PartConstant *out);

// These fold an op, or return null if it cannot be worked out now. The inputs
// of an elementwise op must have the rank of `shape`.
PartTensor *partTosaFoldElementwise(const char *name, PartDtype dtype,
                                    PartInts shape, size_t count,
                                    PartTensor *const *inputs);
PartTensor *partTosaFoldReduction(const char *name, PartTensor *tensor,
                                  int axis);

#endif
