// The rows of the integer table, and what a row may call to read its op.
#ifndef PART_TOSA_INTEGER_ROWS_H
#define PART_TOSA_INTEGER_ROWS_H

#include "Torch/Semantics/Quantized.h"
#include "Tosa/Integer/Grid.h"
#include "Tosa/Ops/Window.h"

// One unit while it is lowered.
typedef struct PartBracket {
  PartLowering *lowering;
  const PartUnit *unit;
  const struct PartIntegerRow *row;
  PartPointerMap inputs; // the PartQuantized of each float on the way in
  // The grid of the q that is being served, with a fused activation's bounds.
  // A row reads it through partBracketTarget.
  PartGrid target;
  bool dependsOnTarget;
} PartBracket;

// As in the float table, the check of an op is a trial run of `lower`.
typedef struct PartIntegerRow {
  const char *ops; // keys, separated by spaces; null ends a table
  // Gives the first result, or a list, on any grid. The grid of a result that
  // is not a float is ignored.
  PartQuantized (*lower)(PartBracket *bracket);
  const char *detail; // for `lower`
} PartIntegerRow;

extern const PartIntegerRow partIntegerArithmeticRows[],
    partIntegerLinearRows[], partIntegerMovementRows[],
    partIntegerPoolingRows[];

// Integer.c

const PartGrid *partBracketTarget(PartBracket *bracket);
// A value from a dq, a float constant, a number, or a plain integer tensor.
PartQuantized partBracketValue(PartBracket *bracket, MlirValue value);
// The operand at `position`, which must be int8 or int16 with one scale.
PartQuantized partBracketActivation(PartBracket *bracket, int position);
// Refuses a grid with channels, or of more than 16 bits.
void partNeedActivation(PartLowering *lowering, const PartGrid *grid);
// Narrows `grid` to what a relu, hardtanh or clamp lets through.
void partBoundByActivation(PartLowering *lowering, MlirOperation op,
                           PartGrid *grid);

// Movement.c

// The static shape of a torch tensor.
PartInts partStaticShape(PartLowering *lowering, MlirValue value);
PartQuantized partLowerShapeOp(PartBracket *bracket);
// Applies an op for which partIsShapeOnly holds.
PartQuantized partApplyShapeOp(PartLowering *lowering, MlirOperation op,
                               PartQuantized input);

// Functions.c: real functions of one or two elements, with up to three more
// numbers from the op.

typedef struct PartFunction {
  double (*apply)(double x, const double *arguments);
  int operands; // the second is `arguments[0]`
  double arguments[3];
} PartFunction;

bool partIsFunction(const char *key);
PartFunction partReadFunction(PartLowering *lowering);

// Tables.c

// Looks the op's function up in a table of its results.
PartQuantized partLowerByTable(PartBracket *bracket);

// Linear.c

// The grid of the accumulator for inputs on `input`, whose sums go up to
// `reach`.
PartGrid partSumGrid(const PartGrid *input, double scale, double reach);

// Arithmetic.c

// Refuses a `reach` beyond int32.
PartQuantized partInt32WithReach(PartTensor *data, double scale, double reach);
PartQuantized partAddQuantized(PartQuantized a, PartQuantized b,
                               double factorOfA, double factorOfB);
// Sums an int32 over each axis whose bit is set, keeping them.
PartQuantized partSumQuantized(PartQuantized x, uint64_t axes);

#endif
