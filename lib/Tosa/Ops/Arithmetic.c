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
// `x` must not be negative, and `y` must not be zero unless `x` is positive.
static PartTensor *power(PartTensor *x, PartTensor *y) {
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
  PartTensor *size = power(absolute(x), y);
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
  return isPositiveNumber(x) ? power(x, y) : anyPower(x, y);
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
    {"add.Tensor add.Scalar", Pointwise, lowerSum, .detail = "tosa.add"},
    {"sub.Tensor sub.Scalar", Pointwise, lowerSum, .detail = "tosa.sub"},
    {"rsub.Tensor rsub.Scalar", Pointwise, .lower = lowerSum},
    {"mul.Tensor mul.Scalar", Pointwise, lowerBinary, .detail = "tosa.mul"},
    {"maximum max.other", Pointwise | PartRowNarrows, lowerBinary,
     .detail = "tosa.maximum"},
    {"minimum min.other", Pointwise | PartRowNarrows, lowerBinary,
     .detail = "tosa.minimum"},
    {"pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar", Pointwise, lowerPower,
     .condition = "integers: a constant exponent from 0 to 64"},
    {"square", .flags = Pointwise},
    {"abs", Pointwise, lowerUnary, .detail = "tosa.abs"},
    {"neg", Pointwise, .lower = lowerNegate},
    {"sign", Pointwise, .lower = lowerSign},
    {"ceil", Pointwise, lowerRounding, .detail = "tosa.ceil"},
    {"floor", Pointwise, lowerRounding, .detail = "tosa.floor"},
    {"round", Pointwise, lowerRounding, .detail = "round"},
    {"trunc", Pointwise, lowerRounding, .detail = "trunc"},
    {"reciprocal", PointwiseFloat, lowerUnary, .detail = "tosa.reciprocal"},
    {"rsqrt", PointwiseFloat, lowerUnary, .detail = "tosa.rsqrt"},
    {"exp", PointwiseFloat, lowerUnary, .detail = "tosa.exp"},
    {"log", PointwiseFloat, lowerUnary, .detail = "tosa.log"},
    {"sin", PointwiseFloat, lowerUnary, .detail = "tosa.sin"},
    {"cos", PointwiseFloat, lowerUnary, .detail = "tosa.cos"},
    {"tanh", PointwiseFloat, lowerUnary, .detail = "tosa.tanh"},
    {"sigmoid", PointwiseFloat, lowerUnary, .detail = "tosa.sigmoid"},
    {"erf", PointwiseFloat, lowerUnary, .detail = "tosa.erf"},
    {"bitwise_and.Tensor bitwise_and.Scalar __and__.Tensor __and__.Scalar",
     Pointwise, lowerBitwise, .detail = "and",
     .condition = "without INT: bool only"},
    {"bitwise_or.Tensor bitwise_or.Scalar __or__.Tensor __or__.Scalar",
     Pointwise, lowerBitwise, .detail = "or",
     .condition = "without INT: bool only"},
    {"bitwise_xor.Tensor bitwise_xor.Scalar __xor__.Tensor __xor__.Scalar",
     Pointwise, lowerBitwise, .detail = "xor",
     .condition = "without INT: bool only"},
    {"bitwise_not", Pointwise, lowerBitwise, .detail = "not",
     .condition = "without INT: bool only"},
    {"bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar "
     "__lshift__.Tensor __lshift__.Scalar",
     Pointwise, lowerShift, .detail = "left",
     .condition = "without INT: a constant shift"},
    {"bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar "
     "__rshift__.Tensor __rshift__.Scalar",
     PointwiseInt, .lower = lowerShift},
    {0},
};
