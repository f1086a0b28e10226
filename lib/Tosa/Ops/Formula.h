// Gives short names for writing formulas. Operands must have the same dtype.
//
// C leaves the order of a call's arguments open. So that the order of ops does
// not depend on the compiler, at most one argument of a call may build any.
#ifndef PART_TOSA_OPS_FORMULA_H
#define PART_TOSA_OPS_FORMULA_H

#include "Tosa/Ops/Families.h"

#include <inttypes.h>
#include <math.h>

enum {
  PointwiseFloat = PartRowFloat | PartRowDynamic,
  PointwiseInt = PartRowInt | PartRowDynamic,
  Pointwise = PartRowBoth | PartRowDynamic,
  Moves = PartRowBoth | PartRowNarrows,
};

#define PART_UNARY(function, op)                                               \
  static inline PartTensor *function(PartTensor *x) {                          \
    return partTosaUnary("tosa." op, x);                                       \
  }
#define PART_BINARY(function, op)                                              \
  static inline PartTensor *function(PartTensor *a, PartTensor *b) {           \
    return partTosaBinary("tosa." op, a, b);                                   \
  }
PART_UNARY(absolute, "abs")
PART_UNARY(exponential, "exp")
PART_UNARY(logarithm, "log")
PART_UNARY(reciprocal, "reciprocal")
PART_UNARY(reciprocalRoot, "rsqrt")
PART_UNARY(roundDown, "floor")
PART_UNARY(isNot, "logical_not")
PART_BINARY(add, "add")
PART_BINARY(subtract, "sub")
PART_BINARY(multiply, "mul")
PART_BINARY(larger, "maximum")
PART_BINARY(smaller, "minimum")
PART_BINARY(isEqual, "equal")
PART_BINARY(isGreater, "greater")
PART_BINARY(isAtLeast, "greater_equal")
PART_BINARY(both, "logical_and")
PART_BINARY(either, "logical_or")
PART_BINARY(differ, "logical_xor")

static inline PartTensor *like(const PartTensor *x, double value) {
  return partTosaScalar(x->lowering, x->dtype, value);
}

static inline PartTensor *plus(PartTensor *x, double term) {
  return term == 0 ? x : add(x, like(x, term));
}

static inline PartTensor *times(PartTensor *x, double factor) {
  return factor == 1 ? x : multiply(x, like(x, factor));
}

static inline PartTensor *isNegative(PartTensor *x) {
  return isGreater(like(x, 0), x);
}

static inline PartTensor *divide(PartTensor *a, PartTensor *b) {
  if (!partTosaIsSplat(b) || partTosaElements(b) != 1 || b->rank > a->rank)
    return multiply(a, reciprocal(b));
  // A reciprocal beyond the range of f32 is applied in two parts.
  double factor = 1 / partTosaNumberAt(b, 0);
  bool fits = !isnormal(factor) || isnormal((float)factor);
  double part = fits ? 1 : sqrt(fabs(factor));
  return times(times(a, part), factor / part);
}

static inline PartTensor *squareRoot(PartTensor *x) {
  return reciprocal(reciprocalRoot(x));
}

// Returns the dtype in which a formula is worked out: f32 for narrower floats,
// as in PyTorch, and int32 for narrower integers, on which TOSA has few ops.
static inline PartDtype widened(PartDtype dtype) {
  if (partDtypeInfo(dtype)->bytes >= 4)
    return dtype;
  return partIsFloat(dtype) ? PartFloat32 : PartInt32;
}

// Returns the dtype for a single op, which needs no wider float.
static inline PartDtype computable(PartDtype dtype) {
  return partIsFloat(dtype) ? dtype : widened(dtype);
}

// Casts an input to the dtype of the result, and then to `dtype`. A number is
// cast straight to a float `dtype`, as it is in PyTorch.
static inline PartTensor *inputAs(PartLowering *l, int position,
                                  PartDtype dtype) {
  PartTensor *x = partTosaInput(l, position);
  if (x->dtype != dtype && (x->rank || !partIsFloat(dtype)))
    x = partTosaCast(x, partTosaResultDtype(l));
  return partTosaCast(x, dtype);
}

static inline PartTensor *wideInput(PartLowering *l, int position) {
  return inputAs(l, position, widened(partTosaResultDtype(l)));
}

#endif
