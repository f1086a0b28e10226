// Elementwise ops, and the ops that check a condition.
#include "Eval/Ops/Ops.h"

#include <math.h>

// Some ops are one of several functions, by a string or by their dtype.
static PartFormula chooseFunction(PartEvalCall *c) {
  static const struct {
    const char *argument, *value;
    PartFormula function;
  } Modes[] = {{"rounding_mode", "floor", PartFormulaFloorDivide},
               {"rounding_mode", "trunc", PartFormulaTruncateDivide},
               {"approximate", "tanh", PartFormulaTanhGelu}};
  for (size_t i = 0; i < PART_COUNT(Modes); ++i)
    if (partEquals(partGivenString(&c->call, Modes[i].argument),
                   Modes[i].value))
      return Modes[i].function;
  return c->detail == PartFormulaBitNot && partEvalResultDtype(c) == PartBool
             ? PartFormulaNot
             : (PartFormula)c->detail;
}

static void pointwise(PartEvalCall *c) {
  PartFormula function = chooseFunction(c);
  PartView inputs[PartMostInputs];
  int count = partFormulaArity(function);
  // An operand that may be None is a bound, first the lower and then the upper.
  for (int i = 0; i < count; ++i)
    inputs[i] = partIsNone(partOperand(c->op, i))
                    ? partEvalNumber(c, i == 1 ? -INFINITY : INFINITY)
                    : partEvalOperand(c, i);
  PartDtype gives = partEvalResultDtype(c);
  bool tests = gives == PartBool && count < 3;
  partEvalGive(c, 0,
               partEvalApply(c, function,
                             tests ? partViewsPromoted(count, inputs) : gives,
                             gives, inputs));
}

static void assertion(PartEvalCall *c) {
  PartView holds = partEvalPacked(c, partEvalOperand(c, 0), PartBool);
  MlirStringRef message = partConstantString(partOperand(c->op, 1));
  if (!message.data)
    message = partStringValue(partGetAttribute(c->op, "message"));
  if (PART_EVAL_FITS(c, partViewCount(&holds) == 1))
    PART_EVAL_NEEDS(c, *holds.bytes, "assertion failed%s%.*s",
                    message.data ? ": " : "", (int)message.length,
                    message.data ? message.data : "");
}

// `detail` says that the number is a size.
static void constrainRange(PartEvalCall *c) {
  int64_t value = 0, least = c->detail ? 0 : INT64_MIN, most = INT64_MAX;
  partConstantInt(partOperand(c->op, 0), &value);
  partConstantInt(partOperand(c->op, 1), &least);
  partConstantInt(partOperand(c->op, 2), &most);
  PART_EVAL_NEEDS(c, value >= least && value <= most,
                  "%" PRId64 " is not from %" PRId64 " to %" PRId64, value,
                  least, most);
}

static void ignore(PartEvalCall *c) { (void)c; }

const PartEvalRow partEvalPointwiseRows[] = {
#define EACH(name, ops, ...) {ops, pointwise, PartFormula##name},
#include "Eval/Tensors/Functions.inc"
    {"_assert_async.* _assert_scalar runtime.assert", assertion, 0},
    {"sym_constrain_range", constrainRange, false},
    {"sym_constrain_range_for_size", constrainRange, true},
    // Standard output is for the results, so nothing is printed.
    {"_assert_tensor_metadata _print", ignore, 0},
    {0},
};
