// Integer tensors that stand for real ones, and moving between their scales.
// Like the builder, everything here refuses and returns something harmless.
#ifndef PART_TOSA_INTEGER_GRID_H
#define PART_TOSA_INTEGER_GRID_H

#include "Tosa/Lowering.h"

// TOSA's 48-bit accumulator.
#define PartInt48 PartDtypeOther

// Stands in for scales that are elided.
#define PartTypicalScale 0x1p-10

// The integer `i` stands for `(i - zeroPoint) * scale`.
typedef struct PartGrid {
  PartDtype dtype;
  double scale;
  int64_t zeroPoint;
  int64_t low, high; // the integers that occur
  // If not null, `scale` is multiplied by one of these for each slice along
  // `axis`.
  const double *channelScales;
  int axis;
  int64_t forNaN; // the integer that PyTorch makes of a NaN
} PartGrid;

typedef struct PartQuantized {
  PartTensor *data;
  PartGrid grid;
} PartQuantized;

// Grid.c

// Like partTosaOperand, but a trial reads the values of a float constant too.
// It takes those of an elided constant to be `typical`, and leaves the
// complaint to the lowering.
PartTensor *partReadWithValues(PartLowering *lowering, MlirValue value,
                               double typical);
// The same for a weight, whose values a trial has no need of.
PartTensor *partReadWeight(PartLowering *lowering, MlirValue value);

// The grid of a q or dq op whose operand has the shape of `like`. uint8 is
// given as int8, with everything 128 lower.
PartGrid partReadGrid(PartLowering *lowering, MlirOperation op,
                      const PartTensor *like);
// All of `dtype`, in steps of `scale`.
PartGrid partPlainGrid(PartDtype dtype, double scale);
double partScaleAt(const PartGrid *grid, int64_t channel);
// The farthest that an integer is from the zero point.
double partReach(const PartGrid *grid);
// Both round as PyTorch does, on a grid without channels.
int64_t partQuantizeNumber(const PartGrid *grid, double value);
float partDequantizeNumber(const PartGrid *grid, int64_t value);
PartTensor *partQuantizeConstant(PartTensor *constant, const PartGrid *grid);
// The real value of element `index` of a constant.
double partRealAt(const PartQuantized *constant, int64_t index);

// Rescale.c

// The nearest integers of `target`, which has no channels, within its bounds.
PartQuantized partRequantize(PartQuantized value, const PartGrid *target);
// As int32 in steps of `scale`, with a zero point of zero. The caller knows
// that it fits.
PartQuantized partWiden(PartQuantized value, double scale);
// Widens both to one scale, as fine as leaves room for their sum.
void partAlign(PartQuantized *a, PartQuantized *b);
// Between uint8 and the int8 that is 128 lower.
PartTensor *partShiftSign(PartTensor *tensor);

#endif
