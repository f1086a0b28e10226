// Elementwise ops that have no kernel, or one that differs from PyTorch.
#include "Attributes/Attributes.h"
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes/Families.h"

#include <math.h>

static MlirValue other(PartRewrite *r) { return partOperand(r->op, 1); }

static bool isTensor(PartRewrite *r, MlirValue value) {
  return partIsTensor(partTypeOf(r->torch, value));
}

static bool isHalf(PartDtype dtype) { return partIsHalf(dtype); }

static MlirValue binary(PartRewrite *r) {
  return partAtenBinary(r, r->detail, r->self, other(r));
}

// Overloads

// A number keeps its precision, whatever the tensor's dtype. The optimized
// kernels may scale the wrong operand by `alpha`.
static MlirValue withNumber(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  MlirValue alpha = partGiven(&r->call, "alpha");
  if (alpha.ptr && !partGivenIs(&r->call, "alpha", 1)) {
    PartDtype wide = isHalf(dtype) ? PartFloat32 : dtype;
    return partAtenBinary(r, r->detail, partAtenAsTensor(r, r->self, wide),
                          partAtenMul(r, partAtenAsTensor(r, other(r), wide),
                                      partAtenAsTensor(r, alpha, wide)));
  }
  partRewriteNeeds(r, isTensor(r, r->self) && !isTensor(r, other(r)) &&
                          partIsFloat(dtype));
  return PART_FAILED(r) ? (MlirValue){0} : binary(r);
}

// A kernel would take a bool for an integer.
static MlirValue withTruth(PartRewrite *r) {
  if (!partRewriteNeeds(r, r->result->dtype == PartBool))
    return (MlirValue){0};
  return partGivenIs(&r->call, "alpha", 0)
             ? r->self
             : partAtenBinary(r, r->detail, r->self,
                              partAtenAsTensor(r, other(r), PartBool));
}

// PyTorch rounds the number to the tensor's dtype.
static MlirValue compareHalves(PartRewrite *r) {
  PartDtype dtype = partAtenDtype(r, r->self);
  if (!partRewriteNeeds(r, isHalf(dtype)))
    return (MlirValue){0};
  return partAtenBinary(r, r->detail, r->self,
                        partAtenAsTensor(r, other(r), dtype));
}

// A negative float has no uint8 in C, and an Arm CPU gives zero. PyTorch goes
// through int64, and so wraps around.
static MlirValue castThroughInt64(PartRewrite *r) {
  if (!partRewriteNeeds(r, r->result->dtype == PartUInt8 &&
                               partIsFloat(partAtenDtype(r, r->self))))
    return (MlirValue){0};
  return partAtenCast(r, r->self, PartInt64);
}

// Shifts. The kernels shift as C does, which defines only amounts below the
// width. For any other, PyTorch gives zero, or to the right the sign.

static bool isBelowWidth(PartRewrite *r, MlirValue amount, int64_t width) {
  MlirOperation op = partDefiningOp(amount);
  int64_t most = -1;
  partConstantInt(partOpIsOneOf(r->torch, op, "aten.bitwise_and.Scalar")
                      ? partOperand(op, 1)
                      : amount,
                  &most);
  return most >= 0 && most < width;
}

// `amount` is a number, or has the dtype of `x`.
static MlirValue shiftBy(PartRewrite *r, MlirValue x, MlirValue amount) {
  bool isNumber = !isTensor(r, amount);
  return PART_ATEN(r,
                   partFormat(&r->torch->arena, "aten.bitwise_%s_shift.%s",
                              r->detail, isNumber ? "Tensor_Scalar" : "Tensor"),
                   isNumber ? partRewriteTensor(r, x)->type : r->result->type,
                   x, amount);
}

static MlirValue shift(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  int64_t width = 8 * (int64_t)partDtypeInfo(dtype)->bytes;
  MlirValue x = partAtenAsTensor(r, r->self, dtype);
  if (isBelowWidth(r, other(r), width)) {
    // The kernel serves the ops that have one.
    partRewriteNeeds(r, !partKernelOf(r->torch, r->op));
    return shiftBy(r, x,
                   isTensor(r, other(r)) ? partAtenCast(r, other(r), dtype)
                                         : other(r));
  }
  MlirValue amount = partAtenAsTensor(r, other(r), dtype);
  MlirValue safe = PART_ATEN(r, "aten.bitwise_and.Scalar",
                             partRewriteTensor(r, amount)->type, amount,
                             partAtenInt(r, width - 1));
  bool keepsSign = dtype != PartUInt8 && strcmp(r->detail, "right") == 0;
  return partAtenWhere(
      r, partAtenBinary(r, "eq", amount, safe), shiftBy(r, x, safe),
      keepsSign ? shiftBy(r, x, partAtenInt(r, width - 1)) : partAtenInt(r, 0));
}

// Division. The kernels give an integer remainder the dividend's sign, take
// int64 through doubles, round an f64 remainder to f32, and let a floored
// float quotient be no whole number.

typedef struct Division {
  MlirValue a, b;
} Division;

// A number, or a tensor of rank zero, is not rounded to 16 bits first.
static bool hasWideDivisor(PartRewrite *r) {
  return isHalf(r->result->dtype) &&
         !(isTensor(r, other(r)) && partAtenRank(r, other(r)));
}

static Division divisionIn(PartRewrite *r, PartDtype dtype) {
  MlirValue b = other(r);
  if (!hasWideDivisor(r))
    b = partAtenAsTensor(r, b, r->result->dtype);
  return (Division){
      partAtenCast(r, partAtenAsTensor(r, r->self, r->result->dtype), dtype),
      partAtenAsTensor(r, b, dtype)};
}

static MlirValue flooredQuotient(PartRewrite *r, Division d) {
  return PART_ATEN(r, "aten.floor_divide.default",
                   partTypeOf(r->torch, partAtenAdd(r, d.a, d.b))->type, d.a,
                   d.b);
}

static MlirValue flooredRest(PartRewrite *r, Division d) {
  return partAtenSub(r, d.a, partAtenMul(r, flooredQuotient(r, d), d.b));
}

// Where flooring and truncating differ, as ones among zeros.
static MlirValue roundsApart(PartRewrite *r, Division d, MlirValue rest) {
  MlirValue differ = partAtenBinary(r, "ne", partAtenWith(r, "lt", d.a, 0),
                                    partAtenWith(r, "lt", d.b, 0));
  return partAtenBinary(r, "logical_and", differ,
                        partAtenWith(r, "ne", rest, 0));
}

static MlirValue flooredRemainder(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  if (!partIsFloat(dtype))
    return flooredRest(r, divisionIn(r, dtype));
  Division d = {partAtenAsTensor(r, r->self, dtype),
                partAtenAsTensor(r, other(r), dtype)};
  if (dtype != PartFloat64) {
    partRewriteNeeds(r, !isTensor(r, r->self) ||
                            (isHalf(dtype) && !isTensor(r, other(r))));
    return partAtenBinary(r, "remainder", d.a, d.b);
  }
  MlirValue rest = partAtenBinary(r, "fmod", d.a, d.b);
  return partAtenWhere(r, roundsApart(r, d, rest), partAtenAdd(r, rest, d.b),
                       rest);
}

static MlirValue truncatedRemainder(PartRewrite *r) {
  if (!partRewriteNeeds(r, r->result->dtype == PartInt64))
    return (MlirValue){0};
  Division d = divisionIn(r, PartInt64);
  MlirValue rest = flooredRest(r, d);
  return partAtenWhere(r, roundsApart(r, d, rest), partAtenSub(r, rest, d.b),
                       rest);
}

static MlirValue floorDivide(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  if (!partIsFloat(dtype))
    return partRewriteNeeds(r, !isTensor(r, other(r)))
               ? flooredQuotient(r, divisionIn(r, dtype))
               : (MlirValue){0};
  Division d = divisionIn(r, isHalf(dtype) ? PartFloat32 : dtype);
  MlirValue rest = partAtenBinary(r, "fmod", d.a, d.b);
  MlirValue whole =
      partAtenUnary(r, "round", partAtenDiv(r, partAtenSub(r, d.a, rest), d.b));
  whole = partAtenSub(r, whole, roundsApart(r, d, rest));
  // A zero has the quotient's sign.
  MlirValue isPlain =
      partAtenBinary(r, "logical_or", partAtenWith(r, "eq", d.b, 0),
                     partAtenWith(r, "eq", whole, 0));
  return partAtenWhere(
      r, isPlain, partAtenUnary(r, "trunc", partAtenDiv(r, d.a, d.b)), whole);
}

static MlirValue roundedDivide(PartRewrite *r) {
  MlirStringRef mode = partConstantString(partGiven(&r->call, "rounding_mode"));
  bool isFloat = partIsFloat(r->result->dtype);
  if (!mode.data)
    return partRewriteNeeds(r, !partGetAttribute(r->op, PART_ATTR_KERNEL).ptr)
               ? partAtenDiv(r, r->self, other(r))
               : (MlirValue){0};
  if (partEquals(mode, "floor") && isFloat)
    return floorDivide(r);
  if (hasWideDivisor(r)) {
    Division d = divisionIn(r, PartFloat32);
    return partAtenUnary(r, "trunc", partAtenDiv(r, d.a, d.b));
  }
  if (!partRewriteNeeds(r, partEquals(mode, "floor") ||
                               r->result->dtype == PartInt64))
    return (MlirValue){0};
  Division d = divisionIn(r, r->result->dtype);
  MlirValue quotient = flooredQuotient(r, d);
  return partEquals(mode, "floor")
             ? quotient
             : partAtenAdd(r, quotient, roundsApart(r, d, flooredRest(r, d)));
}

// The optimized kernels multiply by the reciprocal of a single divisor, so that
// 41 / 41 is not 1. The kernel with a mode is the portable one in every build.
static MlirValue divide(PartRewrite *r) {
  bool isNumber = !isTensor(r, other(r));
  double divisor = 0;
  int exponent = 0;
  bool isExact = partConstantNumber(other(r), &divisor) &&
                 fabs(frexp(divisor, &exponent)) == 0.5;
  int64_t count = isNumber ? 1 : partRewriteTensor(r, other(r))->elements;
  if (isExact || count > 1 || !isTensor(r, r->self) || isHalf(r->result->dtype))
    return r->detail ? withNumber(r) : (MlirValue){0};
  MlirValue a = partAtenCast(r, r->self, r->result->dtype);
  return partMarkKernel(
      r, PART_ATEN(
             r, isNumber ? "aten.div.Scalar_mode" : "aten.div.Tensor_mode",
             r->result->type, a,
             isNumber ? other(r) : partAtenCast(r, other(r), r->result->dtype),
             partAtenNone(r)));
}

// Powers. The kernels compute those of integers as doubles, which do not wrap.

static MlirValue integerPower(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  MlirValue base = partAtenAsTensor(r, r->self, dtype), power = {0};
  MlirValue one = partAtenInt(r, 1);
  int64_t known = 0;
  if (partConstantInt(other(r), &known) && known >= 0) {
    for (; known; known /= 2, base = partAtenMul(r, base, base))
      if (known % 2)
        power = power.ptr ? partAtenMul(r, power, base) : base;
    return power.ptr ? power : partAtenFullLike(r, base, one, dtype);
  }
  MlirValue exponent = partAtenAsTensor(r, other(r), dtype), square = base;
  unsigned bits = (8 * partDtypeInfo(dtype)->bytes) - (dtype != PartUInt8);
  for (unsigned bit = 0; bit < bits; ++bit) {
    MlirValue isSet = partAtenBinary(r, "bitwise_and", exponent,
                                     partAtenInt(r, (int64_t)1 << bit));
    MlirValue factor = partAtenWhere(r, isSet, square, one);
    power = power.ptr ? partAtenMul(r, power, factor) : factor;
    square = partAtenMul(r, square, square);
  }
  MlirValue vanishes =
      partAtenBinary(r, "logical_and", partAtenWith(r, "lt", exponent, 0),
                     partAtenWith(r, "ne", partAtenUnary(r, "abs", base), 1));
  return partAtenWhere(r, vanishes, partAtenInt(r, 0), power);
}

// Except in f16, PyTorch takes a root for a half, which differs at -0 and -inf.
static MlirValue power(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  if (!partIsFloat(dtype))
    return integerPower(r);
  double exponent = 0;
  if (!partRewriteNeeds(r, dtype != PartFloat16 &&
                               partConstantNumber(other(r), &exponent) &&
                               fabs(exponent) == 0.5))
    return (MlirValue){0};
  return partAtenUnary(r, exponent > 0 ? "sqrt" : "rsqrt",
                       partAtenAsTensor(r, r->self, dtype));
}

// Functions of floats

// The reciprocal tells the sign of a zero.
static MlirValue isNegative(PartRewrite *r, MlirValue x) {
  MlirValue below = partAtenWith(r, "lt", x, 0);
  if (!partIsFloat(partAtenDtype(r, x)))
    return below;
  return partAtenBinary(
      r, "logical_or", below,
      partAtenWith(r, "lt", partAtenUnary(r, "reciprocal", x), 0));
}

static MlirValue signBit(PartRewrite *r) { return isNegative(r, r->self); }

static MlirValue copySign(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  MlirValue size = partAtenUnary(r, "abs", partAtenCast(r, r->self, dtype));
  return partAtenWhere(r, isNegative(r, partAtenAsTensor(r, other(r), dtype)),
                       partAtenUnary(r, "neg", size), size);
}

static MlirValue ignoringNan(PartRewrite *r) {
  MlirValue a = partAtenCast(r, r->self, r->result->dtype);
  MlirValue b = partAtenCast(r, other(r), r->result->dtype);
  return partAtenBinary(r, r->detail,
                        partAtenWhere(r, partAtenUnary(r, "isnan", a), b, a),
                        partAtenWhere(r, partAtenUnary(r, "isnan", b), a, b));
}

// The square of an f32 does not overflow an f64.
static MlirValue hypotenuse(PartRewrite *r) {
  MlirValue a = partAtenCast(r, r->self, PartFloat64);
  MlirValue b = partAtenCast(r, other(r), PartFloat64);
  MlirValue sum = partAtenAdd(r, partAtenMul(r, a, a), partAtenMul(r, b, b));
  MlirValue isInfinite =
      partAtenBinary(r, "logical_or", partAtenUnary(r, "isinf", a),
                     partAtenUnary(r, "isinf", b));
  return partAtenWhere(r, isInfinite, partAtenFloat(r, INFINITY),
                       partAtenUnary(r, "sqrt", sum));
}

// The kernel keeps the sign of a zero, which a quotient would show.
static MlirValue absolute(PartRewrite *r) {
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  return partAtenWith(r, "add", partRewriteGiveAll(r, partCallKernel(r, NULL)),
                      0);
}

// The kernel gives a NaN for a NaN, and PyTorch zero.
static MlirValue sign(PartRewrite *r) {
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  return partAtenSub(
      r, partAtenCast(r, partAtenWith(r, "gt", r->self, 0), r->result->dtype),
      partAtenCast(r, partAtenWith(r, "lt", r->self, 0), r->result->dtype));
}

// The kernels may take an integer through f32.
static MlirValue roundInteger(PartRewrite *r) {
  partRewriteNeeds(r, !partIsFloat(r->result->dtype));
  return r->self;
}

static MlirValue fromNumber(PartRewrite *r) {
  return partAtenAsTensor(r, r->self, r->result->dtype);
}

const PartRule partArithmeticSubstitutes[] = {
    {"add.Tensor", withNumber, "add"},
    {"sub.Tensor", withNumber, "sub"},
    {"mul.Tensor", withNumber, "mul"},
    {"div.Tensor", divide, "div"},
    {"div.Scalar", divide, NULL},
    {"add.Scalar", withTruth, "add"},
    {"mul.Scalar", withTruth, "mul"},
    {"eq.Scalar", compareHalves, "eq"},
    {"ne.Scalar", compareHalves, "ne"},
    {"lt.Scalar", compareHalves, "lt"},
    {"le.Scalar", compareHalves, "le"},
    {"gt.Scalar", compareHalves, "gt"},
    {"ge.Scalar", compareHalves, "ge"},
    {"bitwise_and.Scalar", withTruth, "bitwise_and"},
    {"bitwise_or.Scalar", withTruth, "bitwise_or"},
    {"bitwise_xor.Scalar", withTruth, "bitwise_xor"},
    {"bitwise_and.Scalar_Tensor", binary, "bitwise_and"},
    {"bitwise_or.Scalar_Tensor", binary, "bitwise_or"},
    {"bitwise_xor.Scalar_Tensor", binary, "bitwise_xor"},
    {"_to_copy", castThroughInt64, NULL},
    {"__lshift__.Tensor __lshift__.Scalar bitwise_left_shift.Tensor "
     "bitwise_left_shift.Tensor_Scalar bitwise_left_shift.Scalar_Tensor",
     shift, "left"},
    {"__rshift__.Tensor __rshift__.Scalar bitwise_right_shift.Tensor "
     "bitwise_right_shift.Tensor_Scalar bitwise_right_shift.Scalar_Tensor",
     shift, "right"},
    {"remainder.Tensor remainder.Scalar remainder.Scalar_Tensor",
     flooredRemainder, NULL},
    {"fmod.Tensor fmod.Scalar", truncatedRemainder, NULL},
    {"floor_divide floor_divide.Scalar", floorDivide, NULL},
    {"div.Tensor_mode div.Scalar_mode", roundedDivide, NULL},
    {"pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar", power, NULL},
    {"signbit", signBit, NULL},
    {"copysign.Tensor copysign.Scalar", copySign, NULL},
    {"fmax", ignoringNan, "maximum"},
    {"fmin", ignoringNan, "minimum"},
    {"hypot", hypotenuse, NULL},
    {"abs", absolute, NULL},
    {"sign", sign, NULL},
    {"ceil floor round trunc", roundInteger, NULL},
    {"prim.NumToTensor.Scalar", fromNumber, NULL},
    {0},
};
