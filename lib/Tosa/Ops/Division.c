// Quotients, roots and remainders. TOSA has only reciprocals, which leave 41 /
// 41 just below one, so what is rounded afterwards is put right first.
#include "Tosa/Ops/Formula.h"

#include <float.h>
#include <math.h>

typedef struct Division {
  PartTensor *quotient, *rest;
} Division;

// The product of two floats as a sum of two, so that it can be subtracted
// without loss. Each factor is split into halves whose products are exact.
static PartTensor *subtractProduct(PartTensor *from, PartTensor *a,
                                   PartTensor *b) {
  double splitter = a->dtype == PartFloat64 ? 0x1p27 + 1 : 0x1p12 + 1;
  PartTensor *factors[] = {a, b}, *halves[2][2];
  for (int i = 0; i < 2; ++i) {
    PartTensor *scaled = times(factors[i], splitter);
    halves[i][0] = subtract(scaled, subtract(scaled, factors[i]));
    halves[i][1] = subtract(factors[i], halves[i][0]);
  }
  PartTensor *product = multiply(a, b), *error = partTosaNegate(product);
  for (int i = 0; i < 4; ++i)
    error = add(error, multiply(halves[0][i / 2], halves[1][i % 2]));
  // Splitting overflows for the largest floats, whose product will then do.
  error = partTosaSelect(isEqual(error, error), error, like(a, 0));
  return subtract(subtract(from, product), error);
}

// Rounding to a narrower float hides the error.
static bool needsLastBit(const PartTensor *x) {
  PartLowering *l = x->lowering;
  return partTosaResultDtype(l) == x->dtype && !l->isTrial &&
         partMeetsFate(l->torch, &l->fates, l->whole.ptr ? l->whole : l->op,
                       PartFateRounded);
}

// One step of Newton's method. It is of no use at zero and at infinity.
static PartTensor *refine(PartTensor *estimate, PartTensor *step) {
  PartTensor *size = absolute(estimate);
  PartTensor *isSmall = isGreater(size, absolute(step));
  return partTosaSelect(isSmall, add(estimate, step), estimate);
}

PartTensor *partTosaQuotient(PartTensor *a, PartTensor *b) {
  PartTensor *quotient = divide(a, b);
  return needsLastBit(a)
             ? refine(quotient, divide(subtractProduct(a, quotient, b), b))
             : quotient;
}

PartTensor *partTosaRoot(PartTensor *x) {
  PartTensor *inverse = reciprocalRoot(x), *root = reciprocal(inverse);
  if (!needsLastBit(x))
    return root;
  PartTensor *rest = subtractProduct(x, root, root);
  return refine(root, multiply(rest, times(inverse, 0.5)));
}

// What is left of `top` after a multiple of `bottom` is taken off. It is exact,
// if perhaps negative, for a quotient below 2^22.
static PartTensor *restAfter(PartTensor *top, PartTensor *quotient,
                             PartTensor *bottom) {
  PartTensor *isLess = isGreater(bottom, top);
  return partTosaSelect(isLess, top, subtractProduct(top, quotient, bottom));
}

// Long division in digits of 21 bits, which brings any quotient that f32 holds
// down to the last digit. A unit that overflows takes nothing off.
static PartTensor *dropHighDigits(PartTensor *top, PartTensor *bottom) {
  enum { DigitBits = 21, MaxHighDigits = FLT_MAX_EXP / DigitBits };
  PartTensor *units[MaxHighDigits + 1] = {bottom};
  int highDigits =
      partTosaResultDtype(top->lowering) == PartFloat16 ? 1 : MaxHighDigits;
  for (int digit = 1; digit <= highDigits; ++digit)
    units[digit] = times(units[digit - 1], 1 << DigitBits);
  for (int digit = highDigits; digit; --digit) {
    PartTensor *unit = units[digit];
    top = restAfter(top, roundDown(multiply(top, reciprocal(unit))), unit);
    PartTensor *isBelow = isNegative(top);
    top = partTosaSelect(isBelow, add(top, unit), top);
  }
  return top;
}

// Divides the sizes. TOSA multiplies by a reciprocal, which can leave the
// quotient one off, so the rest is used to put it right.
static Division divideFloats(PartTensor *a, PartTensor *b, bool roundsDown,
                             bool givesRest) {
  PartTensor *top = absolute(a), *bottom = absolute(b);
  if (givesRest)
    top = dropHighDigits(top, bottom);
  PartTensor *quotient = roundDown(multiply(top, reciprocal(bottom)));
  PartTensor *rest = restAfter(top, quotient, bottom);
  PartTensor *step = partTosaSelect(isNegative(rest), like(a, -1), like(a, 0));
  step = partTosaSelect(isAtLeast(rest, bottom), like(a, 1), step);
  PartTensor *adjusted = subtract(rest, multiply(step, bottom));
  rest = partTosaSelect(isEqual(step, like(a, 0)), rest, adjusted);
  quotient = add(quotient, step);
  if (roundsDown) {
    // PyTorch starts from the rest, and is NaN with it unless dividing by zero.
    PartTensor *isDefined = isEqual(rest, rest);
    isDefined = either(isDefined, isEqual(b, like(b, 0)));
    quotient = partTosaSelect(isDefined, quotient, rest);
  } else {
    // PyTorch truncates the rounded quotient, which may reach the next integer.
    PartTensor *next = plus(quotient, 1);
    PartTensor *lack = divide(subtract(bottom, rest), bottom);
    quotient =
        partTosaSelect(isEqual(subtract(next, lack), next), next, quotient);
  }
  PartTensor *isBelow = isNegative(a);
  PartTensor *signsDiffer = differ(isBelow, isNegative(reciprocal(b)));
  quotient = partTosaSelect(signsDiffer, partTosaNegate(quotient), quotient);
  return (Division){quotient,
                    partTosaSelect(isBelow, partTosaNegate(rest), rest)};
}

static Division divideWhole(PartLowering *l, bool roundsDown, bool givesRest) {
  PartDtype dtype = partTosaResultDtype(l);
  PartTensor *a = partTosaCast(inputAs(l, 0, dtype), widened(dtype));
  PartTensor *b = wideInput(l, 1);
  Division result = {0};
  if (partIsFloat(dtype)) {
    result = divideFloats(a, b, roundsDown, givesRest);
  } else {
    result.quotient = partTosaBinary("tosa.intdiv", a, b);
    result.rest = subtract(a, multiply(result.quotient, b));
  }
  if (!roundsDown)
    return result;
  PartTensor *isBelow = isNegative(result.rest);
  PartTensor *isAbove = isGreater(result.rest, like(a, 0));
  PartTensor *isOver = partTosaSelect(isNegative(b), isAbove, isBelow);
  result.quotient =
      partTosaSelect(isOver, plus(result.quotient, -1), result.quotient);
  result.rest = partTosaSelect(isOver, add(result.rest, b), result.rest);
  return result;
}

static PartTensor *lowerDivide(PartLowering *l) {
  MlirStringRef mode = l->row->detail
                           ? partRef(l->row->detail)
                           : partGivenString(&l->call, "rounding_mode");
  if (partIsOneOf(mode, "floor trunc"))
    return divideWhole(l, partEquals(mode, "floor"), false).quotient;
  if (mode.length)
    return partTosaRefuse(l, PartReasonArgument,
                          "`rounding_mode` is neither floor nor trunc");
  PartTensor *a = wideInput(l, 0);
  return partTosaQuotient(a, wideInput(l, 1));
}

static PartTensor *lowerRemainder(PartLowering *l) {
  return divideWhole(l, l->row->detail != NULL, true).rest;
}

const PartTosaRow partDivisionRows[] = {
    {"div.Tensor div.Scalar", PointwiseFloat, .lower = lowerDivide},
    {"div.Tensor_mode div.Scalar_mode", Pointwise, .lower = lowerDivide},
    {"floor_divide floor_divide.Scalar", Pointwise, lowerDivide,
     .detail = "floor"},
    {"remainder.Tensor remainder.Scalar", Pointwise, lowerRemainder,
     .detail = "floor"},
    {"fmod.Tensor fmod.Scalar", Pointwise, .lower = lowerRemainder},
    {0},
};
