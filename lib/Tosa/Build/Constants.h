// Constant tensors, and the ops on them that are worked out while lowering.
#ifndef PART_TOSA_BUILD_CONSTANTS_H
#define PART_TOSA_BUILD_CONSTANTS_H

#include "Tosa/Build/Emit.h"

// A literal's attribute, as a tensor of `dtype`.
PartTensor *partTosaLiteral(PartLowering *lowering, MlirAttribute attribute,
                            PartDtype dtype);
PartTensor *partTosaConstant(PartLowering *lowering, PartConstant constant);
PartTensor *partTosaSplat(PartLowering *lowering, PartDtype dtype,
                          PartInts shape, double value);
// Of rank zero.
PartTensor *partTosaScalar(PartLowering *lowering, PartDtype dtype,
                           double value);
PartTensor *partTosaInteger(PartLowering *lowering, int64_t value);
// A constant of zeros, to be filled in before it is used. One too large to be
// worth storing is refused.
PartTensor *partTosaNewConstant(PartLowering *lowering, PartDtype dtype,
                                PartInts shape);
void partTosaSetNumber(PartTensor *constant, int64_t index, double value);
void partTosaSetInteger(PartTensor *constant, int64_t index, int64_t value);

// Whether the elements can be read.
bool partTosaIsConstant(const PartTensor *tensor);
bool partTosaIsSplat(const PartTensor *tensor);
static inline PartConstant partTosaElementsOf(const PartTensor *constant) {
  return (PartConstant){constant->dtype, constant->rank, constant->sizes,
                        constant->strides, constant->bytes};
}
// `index` counts in row-major order.
double partTosaNumberAt(const PartTensor *constant, int64_t index);
int64_t partTosaIntegerAt(const PartTensor *constant, int64_t index);
// A constant with the same elements, stored in row-major order.
PartTensor *partTosaPack(PartTensor *constant);
PartTensor *partTosaConvertConstant(PartTensor *constant, PartDtype dtype);
// Multiplies each slice along `axis` by its factor.
PartTensor *partTosaScaleConstant(PartTensor *constant, int axis,
                                  const double *factors);

// Operands: a tensor of one element, and a !tosa.shape.
MlirValue partTosaZeroPoint(PartLowering *lowering, PartDtype dtype,
                            int64_t value);
MlirValue partTosaShapeValue(PartLowering *lowering, PartInts values);
MlirValue partTosaBuildConstant(PartTensor *constant);
// These read such operands back. The first fails on any other op.
bool partTosaReadBuilt(PartLowering *lowering, MlirValue value,
                       PartConstant *out);
PartInts partTosaReadShape(MlirValue shape);

// Folding. Both give null unless the op can be worked out now.

// The inputs have the rank of `shape`.
PartTensor *partTosaFoldElementwise(const char *name, PartDtype dtype,
                                    PartInts shape, size_t count,
                                    PartTensor *const *inputs);
PartTensor *partTosaFoldReduction(const char *name, PartTensor *tensor,
                                  int axis);

#endif
