// Represents real tensors as integer ones, and converts between their scales.
// As in the builder, a function that refuses returns something harmless.
#ifndef PART_TOSA_INTEGER_VALUES_H
#define PART_TOSA_INTEGER_VALUES_H

#include "Torch/Semantics/Quantization.h"
#include "Tosa/Read/Arguments.h"

// This stands in for scales whose values are elided.
#define PartTypicalScale 0x1p-10

typedef struct PartQuantized {
  PartTensor *data;
  PartQuantization quant;
} PartQuantized;

PartInts partStaticShape(PartLowering *lowering, MlirValue value);

// Works like partTosaOperand, but reads the values of a float constant even in
// a trial. A trial takes the values of an elided constant to be `typical`, and
// leaves it to the real lowering to refuse them.
PartTensor *partReadWithValues(PartLowering *lowering, MlirValue value,
                               double typical);
// Does the same for a weight, whose values a trial does not need.
PartTensor *partReadWeight(PartLowering *lowering, MlirValue value);

// Reads the quantization of a q or dq op whose operand has the shape of `like`.
// It gives uint8 as int8, with every integer 128 lower.
PartQuantization partTosaQuantization(PartLowering *lowering, MlirOperation op,
                                      const PartTensor *like);
// Returns a quantization over the whole range of `dtype`, in steps of `scale`.
PartQuantization partPlainQuantization(PartDtype dtype, double scale);

// Returns the greatest distance of an integer from the zero point.
double partReach(const PartQuantization *quant);
PartTensor *partQuantizeConstant(PartTensor *constant,
                                 const PartQuantization *quant);
// Returns the real value of element `index` of a constant.
double partRealAt(const PartQuantized *constant, int64_t index);

// Rescaling

// Rounds and clamps `value` to `target`, which must have a single scale.
PartQuantized partRequantize(PartQuantized value,
                             const PartQuantization *target);
// Converts to int32 in steps of `scale`, with a zero point of zero. The caller
// must know that the result fits.
PartQuantized partWiden(PartQuantized value, double scale);
// Widens both to one scale, the finest that leaves room for their sum.
void partAlign(PartQuantized *a, PartQuantized *b);
// Converts between uint8 and the int8 that is 128 lower, in either direction.
PartTensor *partShiftSign(PartTensor *tensor);

#endif
