// Functions of one tensor of floats. XNNPACK's kernels for some are right only
// in a part of their range, so those get only that part. Others it lacks.
#include "Xnnpack/Rows/Rows.h"

#include <float.h>
#include <math.h>

// `self` is the product of `low` and `high`, unless it is infinite.
typedef struct Factors {
  PartXnnTensor *low, *high;
} Factors;

static Factors factorsOf(PartXnn *x, const PartXnnTensor *self) {
  return (Factors){
      partXnnClamp(x, self, -INFINITY, 0x1p64),
      partXnnClamp(x, partXnnWith(x, PartXnnMul, self, 0x1p-64), 1, 0x1p64)};
}

// On x86 the kernel multiplies by an estimate of the reciprocal root. It fails
// from 2^126 on, and the root of 49 is not 7. A step of Heron's method mends
// the last bit and an infinity. The differences keep the sign of a zero.
static PartXnnTensor *root(PartXnn *x, const PartXnnTensor *self) {
  Factors parts = factorsOf(x, self);
  PartXnnTensor *low = partXnnUnary(x, PartXnnSqrt, parts.low);
  PartXnnTensor *guess = partXnnBinary(
      x, PartXnnMul, low, partXnnUnary(x, PartXnnSqrt, parts.high));
  PartXnnTensor *quotient = partXnnBinary(
      x, PartXnnDiv, self, partXnnClamp(x, guess, FLT_MIN, INFINITY));
  guess = partXnnBinary(x, PartXnnSub,
                        partXnnFilled(x, PartFloat32, (PartInts){0}, 0), guess);
  return partXnnWith(x, PartXnnMul,
                     partXnnBinary(x, PartXnnSub, quotient, guess), 0.5);
}

static PartXnnTensor *reciprocalRoot(PartXnn *x, const PartXnnTensor *self) {
  PartXnnTensor *divisor = root(x, self);
  return partXnnBinary(
      x, PartXnnDiv, partXnnFilled(x, PartFloat32, (PartInts){0}, 1), divisor);
}

// The kernels fail from 2^127 on, and on Arm they give 88 for an infinity.
static PartXnnTensor *logarithm(PartXnn *x, const PartXnnTensor *self) {
  Factors parts = factorsOf(x, self);
  PartXnnTensor *sum = partXnnUnary(x, PartXnnLog, parts.low);
  sum = partXnnBinary(x, PartXnnAdd, sum,
                      partXnnUnary(x, PartXnnLog, parts.high));
  return partXnnBinary(
      x, PartXnnAdd, sum,
      partXnnClamp(x, partXnnWith(x, PartXnnSub, self, FLT_MAX), 0, INFINITY));
}

// The kernels overflow too soon, and on x86 they give zero for a NaN. The
// result is always above the operand, and there a maximum takes the second
// one's NaN.
static PartXnnTensor *exponential(PartXnn *x, const PartXnnTensor *self) {
  PartXnnTensor *half =
      partXnnUnary(x, PartXnnExp, partXnnWith(x, PartXnnMul, self, 0.5));
  return partXnnBinary(x, PartXnnMaximum, partXnnUnary(x, PartXnnSquare, half),
                       self);
}

PartXnnTensor *partXnnFunction(PartXnn *x, PartXnnKind kind,
                               const PartXnnTensor *self) {
  // Past its `reach` a kernel gives NaN. A float there is many periods from the
  // next.
  static const struct {
    PartXnnTensor *(*build)(PartXnn *x, const PartXnnTensor *self);
    double reach;
  } Mends[PartXnnCos + 1] = {[PartXnnSqrt] = {.build = root},
                             [PartXnnRsqrt] = {.build = reciprocalRoot},
                             [PartXnnLog] = {.build = logarithm},
                             [PartXnnExp] = {.build = exponential},
                             [PartXnnSigmoid] = {.reach = 128},
                             [PartXnnSin] = {.reach = 0x1p26},
                             [PartXnnCos] = {.reach = 0x1p26}};
  self = partXnnAsFloat(x, self, PartFloat32);
  if (Mends[kind].build)
    return Mends[kind].build(x, self);
  if (Mends[kind].reach > 0)
    self = partXnnClamp(x, self, -Mends[kind].reach, Mends[kind].reach);
  return partXnnUnary(x, kind, self);
}

// Functions that have no kernel

static PartXnnTensor *wideSelf(PartXnn *x) {
  return partXnnAsFloat(x, partXnnOperand(x, 0), PartFloat32);
}

// `terms` starts with that of the highest power.
static PartXnnTensor *oddPolynomial(PartXnn *x, const PartXnnTensor *self,
                                    size_t count, const double *terms) {
  PartXnnTensor *square = partXnnUnary(x, PartXnnSquare, self),
                *sum = partXnnFilled(x, PartFloat32, (PartInts){0}, *terms);
  for (size_t i = 1; i < count; ++i)
    sum = partXnnWith(x, PartXnnAdd, partXnnBinary(x, PartXnnMul, square, sum),
                      terms[i]);
  return partXnnBinary(x, PartXnnMul, sum, self);
}

// The kernel loses the digits of a small logarithm. From -0.5 to 1, log1p(x) is
// 2 atanh(x / (x + 2)), to which these terms are fitted.
static PartXnnTensor *logNearOne(PartXnn *x, const PartXnnTensor *self) {
  static const double Terms[] = {0.281785583, 0.279605593, 0.400249129,
                                 0.666663146, 2.00000001};
  return oddPolynomial(
      x,
      partXnnBinary(x, PartXnnDiv, self, partXnnWith(x, PartXnnAdd, self, 2)),
      PART_COUNT(Terms), Terms);
}

static PartXnnTensor *logOfOnePlus(PartXnn *x) {
  PartXnnTensor *self = wideSelf(x), *near = partXnnClamp(x, self, -0.5, 1);
  PartXnnTensor *sum = partXnnWith(x, PartXnnAdd, self, 1);
  sum = logarithm(
      x, partXnnBinary(x, PartXnnDiv, sum, partXnnClamp(x, sum, 0.5, 2)));
  return partXnnBinary(x, PartXnnAdd, sum, logNearOne(x, near));
}

// `detail` is the base. The result for a power of it may be a last bit off.
static PartXnnTensor *logToBase(PartXnn *x) {
  PART_XNN_NEEDS(x, !partXnnMeetsFate(x, x->op, PartFateRounded),
                 PartReasonArgument,
                 "its result is rounded or compared later, and XNNPACK's is "
                 "not exact for a power of %d",
                 x->detail);
  return partXnnWith(x, PartXnnDiv, logarithm(x, wideSelf(x)), log(x->detail));
}

// It is max(x, 0) + log1p(exp(-|x|)). From 15 on, that rounds to x.
static PartXnnTensor *softplus(PartXnn *x) {
  enum { LeastThreshold = 15 };
  double beta = partGivenNumber(&x->call, "beta", 1);
  PART_XNN_NEEDS(x,
                 beta > 0 && isnormal((float)beta) &&
                     partGivenNumber(&x->call, "threshold", 0) >=
                         LeastThreshold,
                 PartReasonArgument,
                 "XNNPACK needs a positive `beta`, and a `threshold` of at "
                 "least %d",
                 LeastThreshold);
  PartXnnTensor *self = wideSelf(x);
  PartXnnTensor *decay = partXnnUnary(
      x, PartXnnExp,
      partXnnWith(x, PartXnnMul, partXnnUnary(x, PartXnnAbs, self), -beta));
  PartXnnTensor *sum = logNearOne(x, decay);
  sum = beta == 1 ? sum : partXnnWith(x, PartXnnDiv, sum, beta);
  return partXnnBinary(x, PartXnnAdd, sum, partXnnClamp(x, self, 0, INFINITY));
}

// With e = exp(x) and n = e * (e + 2), tanh(softplus(x)) is n / (n + 2).
static PartXnnTensor *mish(PartXnn *x) {
  enum { Saturated = 20 };
  PartXnnTensor *self = wideSelf(x);
  PartXnnTensor *n =
      partXnnUnary(x, PartXnnExp, partXnnClamp(x, self, -INFINITY, Saturated));
  n = partXnnBinary(x, PartXnnMul, n, partXnnWith(x, PartXnnAdd, n, 2));
  n = partXnnBinary(x, PartXnnDiv, n, partXnnWith(x, PartXnnAdd, n, 2));
  return partXnnBinary(x, PartXnnMul, self, n);
}

// It is the tanh of an odd polynomial. This one is fitted from 0 to 4, where
// erf rounds to 1, and is off by a share of less than 1e-7.
static PartXnnTensor *errorFunction(PartXnn *x) {
  static const double Terms[] = {
      1.41892893e-07,  -5.66901365e-06, 8.76397811e-05, -6.19789345e-04,
      -1.91827183e-04, 0.102769055,     1.12837927};
  PartXnnTensor *self = partXnnClamp(x, wideSelf(x), -4, 4);
  return partXnnUnary(x, PartXnnTanh,
                      oddPolynomial(x, self, PART_COUNT(Terms), Terms));
}

const PartXnnRow partXnnFunctionRows[] = {
    {"erf", errorFunction, 0},
    {"log10", logToBase, 10},
    {"log1p", logOfOnePlus, 0},
    {"log2", logToBase, 2},
    {"mish", mish, 0},
    {"softplus", softplus, 0},
    {0},
};
