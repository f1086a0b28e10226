// Functions of one tensor of floats. XNNPACK's kernels for some are right only
// in a part of their range, so those get only that part.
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
