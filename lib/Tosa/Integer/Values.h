// Integer tensors that stand for real ones, and moving between their scales.
// Like the builder, everything here refuses and returns something harmless.
#ifndef PART_TOSA_INTEGER_VALUES_H
#define PART_TOSA_INTEGER_VALUES_H

#include "Torch/Semantics/Quantization.h"
#include "Tosa/Read/Arguments.h"

// Stands in for scales that are elided.
#define PartTypicalScale 0x1p-10

typedef struct PartQuantized {
  PartTensor *data;
  PartQuantization quant;
} PartQuantized;

// The static shape of a torch tensor.
PartInts partStaticShape(PartLowering *lowering, MlirValue value);

// Like partTosaOperand, but a trial reads the values of a float constant too.
// It takes those of an elided constant to be `typical`, and leaves the
// complaint to the lowering.
PartTensor *partReadWithValues(PartLowering *lowering, MlirValue value,
                               double typical);
// The same for a weight, whose values a trial has no need of.
PartTensor *partReadWeight(PartLowering *lowering, MlirValue value);

// The quantization of a q or dq op whose operand has the shape of `like`. uint8
// is given as int8, with everything 128 lower.
PartQuantization partTosaQuantization(PartLowering *lowering, MlirOperation op,
                                      const PartTensor *like);
// All of `dtype`, in steps of `scale`.
PartQuantization partPlainQuantization(PartDtype dtype, double scale);

// The farthest that an integer is from the zero point.
double partReach(const PartQuantization *quant);
PartTensor *partQuantizeConstant(PartTensor *constant,
                                 const PartQuantization *quant);
// The real value of element `index` of a constant.
double partRealAt(const PartQuantized *constant, int64_t index);

// Rescaling

// The nearest integers of `target`, which has no channels, within its bounds.
PartQuantized partRequantize(PartQuantized value,
                             const PartQuantization *target);
// As int32 in steps of `scale`, with a zero point of zero. The caller knows
// that it fits.
PartQuantized partWiden(PartQuantized value, double scale);
// Widens both to one scale, as fine as leaves room for their sum.
void partAlign(PartQuantized *a, PartQuantized *b);
// Between uint8 and the int8 that is 128 lower.
PartTensor *partShiftSign(PartTensor *tensor);

#endif
