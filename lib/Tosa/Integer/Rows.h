// Declares the rows of the integer table by family, and what families share.
#ifndef PART_TOSA_INTEGER_ROWS_H
#define PART_TOSA_INTEGER_ROWS_H

#include "Tosa/Integer/Operands.h"
#include "Tosa/Ops/Window.h"

// As in the float table, an op is checked by a trial run of `lower`.
typedef struct PartIntegerRow {
  const char *ops; // keys, separated by spaces; null ends a table
  // Gives the first result, or a list, on any quantization. The quantization of
  // a result that is not a float is ignored.
  PartQuantized (*lower)(PartUnitLowering *u);
  const char *detail; // for `lower`
} PartIntegerRow;

extern const PartIntegerRow partIntegerArithmeticRows[],
    partIntegerLinearRows[], partIntegerMovementRows[], partIntegerNormRows[],
    partIntegerPoolingRows[];

PartQuantized partLowerShapeOp(PartUnitLowering *u);
// Applies an op for which partIsShapeOnly holds.
PartQuantized partApplyShapeOp(PartLowering *lowering, MlirOperation op,
                               PartQuantized input);

// This is a real function of one or two elements, which takes up to three more
// numbers from the op.

typedef struct PartRealFunction {
  double (*apply)(double x, const double *arguments);
  int operands; // the second is `arguments[0]`
  double arguments[3];
} PartRealFunction;

bool partIsFunction(const char *key);
PartRealFunction partReadFunction(PartLowering *lowering);

// Builds a tosa.table, whose result has `dtype`.
PartTensor *partLookUp(PartTensor *x, PartTensor *entries, PartDtype dtype);
// Looks the op's function up in a table of its results.
PartQuantized partLowerByTable(PartUnitLowering *u);

// Returns the quantization of an accumulator whose inputs are quantized as
// `input` and whose sums go up to `reach`.
PartQuantization partSumQuantization(const PartQuantization *input,
                                     double scale, double reach);

// Multiplies two int32 in 64 bits, and rounds off the lowest `shift` of those.
PartTensor *partMultiplyAndShift(PartTensor *a, PartTensor *b, int shift);
// Refuses a `reach` beyond int32.
PartQuantized partInt32WithReach(PartTensor *data, double scale, double reach);
PartQuantized partAddQuantized(PartQuantized a, PartQuantized b,
                               double factorOfA, double factorOfB);
// Sums an int32 over each axis whose bit is set, and keeps those axes.
PartQuantized partSumQuantized(PartQuantized x, uint64_t axes);

#endif
