// Elementwise arithmetic, rounding, and ops on bits.
#include "Tosa/Ops/Formula.h"

static bool isNumber(PartLowering *l, int position) {
  return !partIsTensor(partTypeOf(l->torch, partOperand(l->op, position)));
}

// A number may be out of the range of a 16-bit float while the result is not.
static PartDtype dtypeOfPair(PartLowering *l) {
  PartDtype dtype = partTosaResultDtype(l);
  const PartTensor *other = partTosaInput(l, 1);
  if (!isNumber(l, 1) || !partTosaIsSplat(other) || !partHasArithmetic(dtype))
    return computable(dtype);
  double number = partTosaNumberAt(other, 0);
  return partTosaNumberAt(partTosaScalar(l, dtype, number), 0) == number
             ? computable(dtype)
             : widened(dtype);
}

static PartTensor *lowerUnary(PartLowering *l) {
  return partTosaUnary(l->row->detail,
                       inputAs(l, 0, computable(partTosaResultDtype(l))));
}

static PartTensor *lowerBinary(PartLowering *l) {
  PartDtype dtype = dtypeOfPair(l);
  PartTensor *a = inputAs(l, 0, dtype);
  return partTosaBinary(l->row->detail, a, inputAs(l, 1, dtype));
}

static PartTensor *lowerSum(PartLowering *l) {
  double alpha = partGivenNumber(&l->call, "alpha", 1);
  if (partTosaResultDtype(l) == PartBool)
    alpha = alpha != 0;
  PartDtype dtype =
      alpha == 1 ? dtypeOfPair(l) : widened(partTosaResultDtype(l));
  PartTensor *a = inputAs(l, 0, dtype), *b = inputAs(l, 1, dtype);
  if (!l->row->detail)
    return subtract(b, times(a, alpha));
  return partTosaBinary(l->row->detail, a, times(b, alpha));
}

static PartTensor *lowerNegate(PartLowering *l) {
  PartTensor *x = inputAs(l, 0, computable(partTosaResultDtype(l)));
  // tosa.negate saturates, and PyTorch wraps.
  return partIsFloat(x->dtype) ? partTosaNegate(x) : subtract(like(x, 0), x);
}

static PartTensor *roundToEven(PartTensor *x) {
  PartTensor *down = roundDown(x), *fraction = subtract(x, down);
  PartTensor *isOdd = isGreater(down, times(roundDown(times(down, 0.5)), 2));
  PartTensor *isOddTie = both(isOdd, isEqual(fraction, like(x, 0.5)));
  PartTensor *goesUp = either(isOddTie, isGreater(fraction, like(x, 0.5)));
  return partTosaSelect(goesUp, plus(down, 1), down);
}

static PartTensor *lowerRounding(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  if (!partIsFloat(x->dtype))
    return x;
  if (strcmp(l->row->detail, "round") == 0)
    return roundToEven(x);
  if (strcmp(l->row->detail, "trunc") == 0)
    return partTosaTruncate(x);
  return partTosaUnary(l->row->detail, x);
}

static PartTensor *lowerSign(PartLowering *l) {
  PartTensor *x = inputAs(l, 0, computable(partTosaResultDtype(l)));
  PartTensor *rest = partTosaSelect(isNegative(x), like(x, -1), like(x, 0));
  return partTosaSelect(isGreater(x, like(x, 0)), like(x, 1), rest);
}

static PartTensor *wholePower(PartTensor *x, int64_t exponent) {
  if (exponent < 0)
    return reciprocal(wholePower(x, -exponent));
  if (exponent < 2)
    return exponent ? x : partTosaExpand(like(x, 1), partTosaShape(x));
  PartTensor *root = wholePower(x, exponent / 2),
             *square = multiply(root, root);
  return exponent % 2 ? multiply(square, x) : square;
}

static bool isPositiveNumber(const PartTensor *x) {
  return partTosaIsSplat(x) && partTosaNumberAt(x, 0) > 0 &&
         isfinite(partTosaNumberAt(x, 0));
}

// tosa.pow is defined only for finite operands, and not for every power of
// zero. There it gets ones, and e^(y log x) gives the limit.
PartTensor *partTosaPower(PartTensor *x, PartTensor *y) {
  PartTensor *one = like(x, 1), *infinity = like(x, INFINITY);
  PartTensor *isPlain = isGreater(infinity, absolute(y)), *base = x;
  PartTensor *exponent = partTosaSelect(isPlain, y, one);
  if (!isPositiveNumber(x)) {
    PartTensor *isAbove = isGreater(x, like(x, 0));
    PartTensor *isWithin = both(isAbove, isGreater(infinity, x));
    base = partTosaSelect(isWithin, x, one);
    isPlain = both(isPlain, isWithin);
  }
  isPlain = either(isPlain, isEqual(x, one));
  PartTensor *limit = exponential(multiply(y, logarithm(x)));
  return partTosaSelect(isPlain, partTosaBinary("tosa.pow", base, exponent),
                        limit);
}

static PartTensor *anyPower(PartTensor *x, PartTensor *y) {
  PartTensor *size = partTosaPower(absolute(x), y);
  PartTensor *half = times(y, 0.5), *isWhole = isEqual(y, roundDown(y));
  PartTensor *isOdd = both(isWhole, isGreater(half, roundDown(half)));
  PartTensor *isDefined = either(isWhole, isEqual(x, like(x, -INFINITY)));
  PartTensor *signed_ = partTosaSelect(isOdd, partTosaNegate(size), size);
  signed_ = partTosaSelect(isDefined, signed_, like(x, NAN));
  size = partTosaSelect(isNegative(x), signed_, size);
  size = partTosaSelect(both(isOdd, isNegative(reciprocal(x))), signed_, size);
  return partTosaSelect(isEqual(y, like(x, 0)), like(x, 1), size);
}

static PartTensor *lowerPower(PartLowering *l) {
  enum { MaxProducts = 64 };
  PartTensor *x = wideInput(l, 0), *y = wideInput(l, 1);
  bool isFloat = partIsFloat(x->dtype);
  if (partTosaIsSplat(y) && !y->rank) {
    double exponent = partTosaNumberAt(y, 0);
    if (exponent == floor(exponent) && fabs(exponent) <= MaxProducts &&
        (isFloat || exponent >= 0))
      return wholePower(x, (int64_t)exponent);
    if (fabs(exponent) == 0.5)
      return exponent < 0 ? reciprocalRoot(x) : partTosaRoot(x);
  }
  if (!isFloat)
    return partTosaRefuse(
        l, PartReasonArgument,
        "an integer's exponent must be a constant from 0 to %d", MaxProducts);
  return isPositiveNumber(x) ? partTosaPower(x, y) : anyPower(x, y);
}

static PartTensor *lowerSquare(PartLowering *l) {
  return wholePower(inputAs(l, 0, computable(partTosaResultDtype(l))), 2);
}

static PartTensor *lowerBitwise(PartLowering *l) {
  PartDtype dtype = partTosaResultDtype(l);
  const char *name =
      partFormat(&l->arena, "tosa.%s_%s",
                 dtype == PartBool ? "logical" : "bitwise", l->row->detail);
  PartTensor *a = inputAs(l, 0, dtype);
  if (strcmp(l->row->detail, "not") == 0)
    return partTosaUnary(name, a);
  return partTosaBinary(name, a, inputAs(l, 1, dtype));
}

// TOSA leaves a shift by less than 0 or by the whole width undefined. In
// PyTorch it shifts everything out.
static PartTensor *lowerShift(PartLowering *l) {
  PartDtype dtype = partTosaResultDtype(l);
  bool isLeft = l->row->detail != NULL;
  if (partDtypeInfo(dtype)->kind != PartKindInteger)
    return partTosaRefuse(l, PartReasonDtype, "%s is not an integer",
                          partDtypeInfo(dtype)->name);
  double last = (8.0 * partDtypeInfo(dtype)->bytes) - 1;
  PartTensor *by = inputAs(l, 1, dtype), *isInRange = NULL;
  if (!partTosaIsSplat(by) || partTosaNumberAt(by, 0) < 0 ||
      partTosaNumberAt(by, 0) > last) {
    PartTensor *wide = partTosaCast(by, widened(dtype));
    isInRange = isAtLeast(wide, like(wide, 0));
    isInRange = both(isInRange, isAtLeast(like(wide, last), wide));
    by = partTosaSelect(isInRange, by, like(by, last));
  }
  PartTosaOp op = {.name = isLeft ? "tosa.logical_left_shift"
                                  : "tosa.logical_right_shift"};
  bool keepsSign = !isLeft && dtype != PartUInt8;
  if (keepsSign)
    op = (PartTosaOp){"tosa.arithmetic_right_shift",
                      .attributes = {{"round", partTosaAttribute(l, "false")}}};
  PartTensor *result = partTosaElementwise(
      &op, dtype, 2, (PartTensor *[]){inputAs(l, 0, dtype), by});
  return isInRange && !keepsSign
             ? partTosaSelect(isInRange, result, like(result, 0))
             : result;
}

const PartTosaRow partArithmeticRows[] = {
    {"aten.add.Tensor aten.add.Scalar", Pointwise, lowerSum,
     .detail = "tosa.add"},
    {"aten.sub.Tensor aten.sub.Scalar", Pointwise, lowerSum,
     .detail = "tosa.sub"},
    {"aten.rsub.Tensor aten.rsub.Scalar", Pointwise, .lower = lowerSum},
    {"aten.mul.Tensor aten.mul.Scalar", Pointwise, lowerBinary,
     .detail = "tosa.mul"},
    {"aten.maximum.default aten.max.other", Pointwise | PartRowNarrows,
     lowerBinary, .detail = "tosa.maximum"},
    {"aten.minimum.default aten.min.other", Pointwise | PartRowNarrows,
     lowerBinary, .detail = "tosa.minimum"},
    {"aten.pow.Tensor_Scalar aten.pow.Tensor_Tensor aten.pow.Scalar", Pointwise,
     lowerPower, .condition = "integers: a constant exponent from 0 to 64"},
    {"aten.square.default", Pointwise, .lower = lowerSquare},
    {"aten.abs.default", Pointwise, lowerUnary, .detail = "tosa.abs"},
    {"aten.neg.default", Pointwise, .lower = lowerNegate},
    {"aten.sign.default", Pointwise, .lower = lowerSign},
    {"aten.ceil.default", Pointwise, lowerRounding, .detail = "tosa.ceil"},
    {"aten.floor.default", Pointwise, lowerRounding, .detail = "tosa.floor"},
    {"aten.round.default", Pointwise, lowerRounding, .detail = "round"},
    {"aten.trunc.default", Pointwise, lowerRounding, .detail = "trunc"},
    {"aten.reciprocal.default", PointwiseFloat, lowerUnary,
     .detail = "tosa.reciprocal"},
    {"aten.rsqrt.default", PointwiseFloat, lowerUnary, .detail = "tosa.rsqrt"},
    {"aten.exp.default", PointwiseFloat, lowerUnary, .detail = "tosa.exp"},
    {"aten.log.default", PointwiseFloat, lowerUnary, .detail = "tosa.log"},
    {"aten.sin.default", PointwiseFloat, lowerUnary, .detail = "tosa.sin"},
    {"aten.cos.default", PointwiseFloat, lowerUnary, .detail = "tosa.cos"},
    {"aten.tanh.default", PointwiseFloat, lowerUnary, .detail = "tosa.tanh"},
    {"aten.sigmoid.default", PointwiseFloat, lowerUnary,
     .detail = "tosa.sigmoid"},
    {"aten.erf.default", PointwiseFloat, lowerUnary, .detail = "tosa.erf"},
    {"aten.bitwise_and.Tensor aten.bitwise_and.Scalar aten.__and__.Tensor "
     "aten.__and__.Scalar",
     Pointwise, lowerBitwise, .detail = "and",
     .condition = "without INT: bool only"},
    {"aten.bitwise_or.Tensor aten.bitwise_or.Scalar aten.__or__.Tensor "
     "aten.__or__.Scalar",
     Pointwise, lowerBitwise, .detail = "or",
     .condition = "without INT: bool only"},
    {"aten.bitwise_xor.Tensor aten.bitwise_xor.Scalar aten.__xor__.Tensor "
     "aten.__xor__.Scalar",
     Pointwise, lowerBitwise, .detail = "xor",
     .condition = "without INT: bool only"},
    {"aten.bitwise_not.default", Pointwise, lowerBitwise, .detail = "not",
     .condition = "without INT: bool only"},
    {"aten.bitwise_left_shift.Tensor aten.bitwise_left_shift.Tensor_Scalar "
     "aten.__lshift__.Tensor aten.__lshift__.Scalar",
     Pointwise, lowerShift, .detail = "left",
     .condition = "without INT: a constant shift"},
    {"aten.bitwise_right_shift.Tensor aten.bitwise_right_shift.Tensor_Scalar "
     "aten.__rshift__.Tensor aten.__rshift__.Scalar",
     PointwiseInt, .lower = lowerShift},
    {0},
};
