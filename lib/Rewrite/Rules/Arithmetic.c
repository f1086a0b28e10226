// Elementwise arithmetic, comparisons and selection.
#include "Rewrite/Rules/Rules.h"
#include "Torch/Semantics/Elements.h"

#include <math.h>

static const double Pi = 3.14159265358979323846;

static MlirValue other(PartRewrite *r) { return partOperand(r->op, 1); }

// In the dtype of the result, or in f32 if that is a narrower float.
static MlirValue forComputing(PartRewrite *r, MlirValue value) {
  PartDtype dtype = r->result->dtype;
  return partAtenAsTensor(
      r, value, partIsFloat(dtype) ? partPromote(dtype, PartFloat32) : dtype);
}

static MlirValue scaled(PartRewrite *r, MlirValue value, const char *factor) {
  return partGivenIs(&r->call, factor, 1)
             ? value
             : partAtenMul(r, value, partGiven(&r->call, factor));
}

static MlirValue unary(PartRewrite *r) {
  return partAtenUnary(r, r->detail, r->self);
}

static MlirValue binary(PartRewrite *r) {
  return partAtenBinary(r, r->detail, r->self, other(r));
}

static MlirValue reverseSubtract(PartRewrite *r) {
  MlirValue self = partAtenCast(r, r->self, r->result->dtype);
  return partAtenSub(r, other(r), scaled(r, self, "alpha"));
}

static MlirValue floorDivide(PartRewrite *r) {
  bool byTensor = partIsTensor(partTypeOf(r->torch, other(r)));
  return PART_ATEN(r,
                   byTensor ? "aten.div.Tensor_mode" : "aten.div.Scalar_mode",
                   r->result->type, r->self, other(r),
                   partBuildString(&r->builder, partRef("floor")));
}

static MlirValue square(PartRewrite *r) {
  MlirValue x = partAtenCast(r, r->self, r->result->dtype);
  return partAtenMul(r, x, x);
}

static MlirValue floatPower(PartRewrite *r) {
  return partAtenBinary(
      r, "pow", partAtenAsTensor(r, r->self, r->result->dtype), other(r));
}

static MlirValue exponentOfTwo(PartRewrite *r) {
  return partAtenBinary(r, "pow", partAtenInt(r, 2), partAtenWiden(r, r->self));
}

static MlirValue roundToDecimals(PartRewrite *r) {
  double decimals = partGivenNumber(&r->call, "decimals", 0);
  double power = pow(10, fabs(decimals));
  MlirValue x = partAtenWith(r, decimals < 0 ? "div" : "mul",
                             partAtenWiden(r, r->self), power);
  return partAtenWith(r, decimals < 0 ? "mul" : "div",
                      partAtenUnary(r, "round", x), power);
}

static MlirValue sinc(PartRewrite *r) {
  MlirValue x = partAtenWith(r, "mul", partAtenWiden(r, r->self), Pi);
  return partAtenWhere(r, partAtenWith(r, "eq", x, 0), partAtenInt(r, 1),
                       partAtenDiv(r, partAtenUnary(r, "sin", x), x));
}

// I0 is the mean of exp(x cos t) over half a turn, on which the midpoint rule
// converges as fast as a Gaussian falls.
static MlirValue besselI0(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self);
  PartDtype dtype = partAtenDtype(r, x);
  int64_t points = dtype == PartFloat64 ? 128 : 32;
  MlirValue turns =
      partAtenWith(r, "add", partAtenIota(r, partKnown(points), dtype), 0.5);
  MlirValue cosines = partAtenUnary(
      r, "cos", partAtenWith(r, "mul", turns, Pi / (double)points));
  x = partAtenMul(r, partAtenUnsqueeze(r, x, -1), cosines);
  return partAtenReduce(r, "mean", partAtenUnary(r, "exp", x),
                        partDimBit(r->result->rank), false);
}

static MlirValue fraction(PartRewrite *r) {
  return partAtenSub(r, r->self, partAtenUnary(r, "trunc", r->self));
}

static MlirValue realSign(PartRewrite *r) {
  partRewriteNeeds(r, r->result->dtype < PartComplex32);
  return partAtenUnary(r, "sign", r->self);
}

// In the tail, where 1 - erf cancels, Laplace's continued fraction converges.
static MlirValue complementaryErf(PartRewrite *r) {
  enum { TailStart = 2 };
  MlirValue x = partAtenWiden(r, r->self);
  MlirValue far =
      partAtenClamp(r, x, partAtenInt(r, TailStart), (MlirValue){0});
  MlirValue below = far;
  for (int i = partAtenDtype(r, x) == PartFloat64 ? 56 : 12; i; --i)
    below =
        partAtenAdd(r, far, partAtenDiv(r, partAtenFloat(r, i / 2.0), below));
  MlirValue bell = partAtenUnary(
      r, "exp", partAtenUnary(r, "neg", partAtenMul(r, far, far)));
  return partAtenWhere(
      r, partAtenWith(r, "gt", x, TailStart),
      partAtenDiv(r, bell, partAtenWith(r, "mul", below, sqrt(Pi))),
      partAtenSub(r, partAtenInt(r, 1), partAtenUnary(r, "erf", x)));
}

static MlirValue convertAngle(PartRewrite *r) {

  return partAtenWith(r, "mul", partAtenCast(r, r->self, r->result->dtype),
                      r->detail ? 180 / Pi : Pi / 180);
}

static MlirValue logit(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self);
  double margin = partGivenNumber(&r->call, "eps", -1);
  if (margin >= 0 && partRewriteNeeds(r, margin <= 0.5))
    x = partAtenClamp(r, x, partAtenFloat(r, margin),
                      partAtenFloat(r, 1 - margin));
  return partAtenUnary(r, "log",
                       partAtenDiv(r, x, partAtenSub(r, partAtenInt(r, 1), x)));
}

static MlirValue addScaled(PartRewrite *r) {
  MlirValue term = partAtenBinary(
      r, r->detail, forComputing(r, partGiven(&r->call, "tensor1")),
      forComputing(r, partGiven(&r->call, "tensor2")));
  return partAtenAdd(r, forComputing(r, r->self), scaled(r, term, "value"));
}

// Each half counts from its own end, so both ends are exact.
static MlirValue lerp(PartRewrite *r) {
  MlirValue start = forComputing(r, r->self), end = forComputing(r, other(r));
  MlirValue span = partAtenSub(r, end, start),
            weight = partGiven(&r->call, "weight");
  double known = 0;
  if (partConstantNumber(weight, &known))
    return fabs(known) < 0.5
               ? partAtenAdd(r, start, partAtenMul(r, span, weight))
               : partAtenAdd(r, end, partAtenWith(r, "mul", span, known - 1));
  weight = forComputing(r, weight);
  MlirValue isNear =
      partAtenWith(r, "lt", partAtenUnary(r, "abs", weight), 0.5);
  weight = partAtenWhere(r, isNear, weight, partAtenWith(r, "sub", weight, 1));
  return partAtenAdd(r, partAtenWhere(r, isNear, start, end),
                     partAtenMul(r, span, weight));
}

// Sides whose squares would leave the range of their dtype are scaled first.
static MlirValue hypotenuse(PartRewrite *r) {
  MlirValue a = partAtenUnary(r, "abs", forComputing(r, r->self));
  MlirValue b = partAtenUnary(r, "abs", forComputing(r, other(r)));
  MlirValue sum = partAtenAdd(r, partAtenMul(r, a, a), partAtenMul(r, b, b));
  // A power of two keeps the sides exact.
  double large = partAtenDtype(r, a) == PartFloat64 ? 0x1p600 : 0x1p90;
  MlirValue scale = partAtenWhere(r, partAtenWith(r, "lt", sum, 1 / large),
                                  forComputing(r, partAtenFloat(r, large)),
                                  partAtenInt(r, 1));
  scale = partAtenWhere(r, partAtenWith(r, "gt", sum, large),
                        partAtenFloat(r, 1 / large), scale);
  MlirValue isInfinite =
      partAtenBinary(r, "logical_or", partAtenWith(r, "eq", a, INFINITY),
                     partAtenWith(r, "eq", b, INFINITY));
  a = partAtenMul(r, a, scale);
  b = partAtenMul(r, b, scale);
  sum = partAtenAdd(r, partAtenMul(r, a, a), partAtenMul(r, b, b));
  return partAtenWhere(r, isInfinite, partAtenFloat(r, INFINITY),
                       partAtenDiv(r, partAtenUnary(r, "sqrt", sum), scale));
}

// `detail` is the op that passes a NaN on, where this one passes over it.
static MlirValue extremeNumber(PartRewrite *r) {
  MlirValue a = r->self, b = other(r);
  if (partIsFloat(r->result->dtype)) {
    a = partAtenWhere(r, partAtenBinary(r, "eq", a, a), a, b);
    b = partAtenWhere(r, partAtenBinary(r, "eq", b, b), b, a);
  }
  return partAtenBinary(r, r->detail, a, b);
}

// No core op sees the sign of a NaN, which counts as positive.
static MlirValue signBitOf(PartRewrite *r, MlirValue x) {
  MlirValue isBelow = partAtenWith(r, "lt", x, 0);
  if (!partIsFloat(partAtenDtype(r, x)))
    return isBelow;
  MlirValue inverse = partAtenUnary(r, "reciprocal", x);
  return partAtenBinary(r, "logical_or", isBelow,
                        partAtenWith(r, "lt", inverse, 0));
}

static MlirValue signBit(PartRewrite *r) { return signBitOf(r, r->self); }

static MlirValue copySign(PartRewrite *r) {
  MlirValue size = partAtenUnary(r, "abs", forComputing(r, r->self));
  return partAtenWhere(r, signBitOf(r, forComputing(r, other(r))),
                       partAtenUnary(r, "neg", size), size);
}

static MlirValue logAddExp(PartRewrite *r) {
  MlirValue a = forComputing(r, r->self), b = forComputing(r, other(r));
  // Equal infinities have no difference.
  MlirValue gap =
      partAtenWhere(r, partAtenBinary(r, "eq", a, b), partAtenInt(r, 0),
                    partAtenUnary(r, "abs", partAtenSub(r, a, b)));
  MlirValue rest = partAtenUnary(r, "exp", partAtenUnary(r, "neg", gap));
  return partAtenAdd(r, partAtenBinary(r, "maximum", a, b),
                     partAtenUnary(r, "log1p", rest));
}

static MlirValue xlogy(PartRewrite *r) {
  MlirValue x = forComputing(r, r->self), y = forComputing(r, other(r));
  MlirValue isZero =
      partAtenBinary(r, "logical_and", partAtenWith(r, "eq", x, 0),
                     partAtenBinary(r, "eq", y, y));
  return partAtenWhere(r, isZero, partAtenInt(r, 0),
                       partAtenMul(r, x, partAtenUnary(r, "log", y)));
}

static MlirValue isFinite(PartRewrite *r) {
  if (partDtypeInfo(partAtenDtype(r, r->self))->kind < PartKindFloat)
    return partAtenBinary(r, "eq", r->self, r->self);
  partRewriteNeeds(r, partIsFloat(partAtenDtype(r, r->self)));
  return partAtenWith(r, "lt", partAtenUnary(r, "abs", r->self), INFINITY);
}

static MlirValue isClose(PartRewrite *r) {
  // PyTorch widens no float here, and compares integers before it converts
  // them.
  PartDtype dtype = partAtenDtype(r, r->self);
  partRewriteNeeds(r, dtype < PartComplex32);
  dtype = partIsFloat(dtype) ? dtype : PartFloat32;
  MlirValue a = partAtenCast(r, r->self, dtype),
            b = partAtenCast(r, other(r), dtype);
  MlirValue gap = partAtenUnary(r, "abs", partAtenSub(r, a, b));
  MlirValue allowed = partAtenAdd(
      r,
      partAtenMul(r, partAtenUnary(r, "abs", b), partGiven(&r->call, "rtol")),
      partGiven(&r->call, "atol"));
  MlirValue isNear =
      partAtenBinary(r, "logical_and", partAtenBinary(r, "le", gap, allowed),
                     partAtenWith(r, "lt", gap, INFINITY));
  MlirValue isSame = partAtenBinary(r, "eq", r->self, other(r));
  if (partGivenFlag(&r->call, "equal_nan"))
    isSame = partAtenBinary(r, "logical_or", isSame,
                            partAtenBinary(r, "logical_and",
                                           partAtenUnary(r, "isnan", a),
                                           partAtenUnary(r, "isnan", b)));
  if (partGivenIs(&r->call, "rtol", 0) && partGivenIs(&r->call, "atol", 0))
    return isSame;
  return partAtenBinary(r, "logical_or", isSame, isNear);
}

static MlirValue isInfinity(PartRewrite *r) {
  return partAtenWith(r, "eq", r->self, r->detail ? -INFINITY : INFINITY);
}

static MlirValue nanToNumber(PartRewrite *r) {
  MlirValue x = r->self;
  if (partDtypeInfo(r->result->dtype)->kind < PartKindFloat)
    return x;
  double largest = partLargestFinite(r->result->dtype);
  partRewriteNeeds(r, largest > 0);
  MlirValue y = partAtenFloat(r, partGivenNumber(&r->call, "nan", 0));
  y = partAtenWhere(r, partAtenBinary(r, "eq", x, x), x, y);
  y = partAtenWhere(
      r, partAtenWith(r, "eq", x, INFINITY),
      partAtenFloat(r, partGivenNumber(&r->call, "posinf", largest)), y);
  return partAtenWhere(
      r, partAtenWith(r, "eq", x, -INFINITY),
      partAtenFloat(r, partGivenNumber(&r->call, "neginf", -largest)), y);
}

static MlirValue where(PartRewrite *r) {
  return partAtenWhere(
      r, r->self,
      partAtenAsTensor(r, partGiven(&r->call, "self"), r->result->dtype),
      partAtenAsTensor(r, partGiven(&r->call, "other"), r->result->dtype));
}

static MlirValue maskedFill(PartRewrite *r) {
  return partAtenWhere(
      r, partGiven(&r->call, "mask"),
      partAtenAsTensor(r, partGiven(&r->call, "value"), r->result->dtype),
      r->self);
}

static MlirValue heaviside(PartRewrite *r) {
  MlirValue step =
      partAtenCast(r, partAtenWith(r, "gt", r->self, 0), r->result->dtype);
  return partAtenWhere(r, partAtenWith(r, "eq", r->self, 0), other(r), step);
}

// A number, or a tensor that broadcasts along the quantized axis.
static MlirValue quantizationParameter(PartRewrite *r, const char *name) {
  MlirValue value = partGiven(&r->call, name);
  if (!partIsTensor(partTypeOf(r->torch, value)))
    return value;
  PartExtents shape = {0};
  int rank = partAtenRank(r, r->self);
  if (partGiven(&r->call, "axis").ptr)
    for (int dim = partGivenDim(&r->call, "axis", rank); dim < rank; ++dim)
      partExtentsAppend(r, &shape,
                        shape.rank ? partKnown(1) : partExtentAt(r, value, 0));
  return partAtenView(r, value, &shape);
}

// Rounds to the grid of a quantized type, and back.
static MlirValue fakeQuantize(PartRewrite *r) {
  MlirValue scale = quantizationParameter(r, "scale");
  MlirValue zero = quantizationParameter(r, "zero_point");
  MlirValue steps = partAtenUnary(
      r, "round", partAtenDiv(r, partAtenWiden(r, r->self), scale));
  steps = partAtenClamp(r, partAtenAdd(r, steps, zero),
                        partGiven(&r->call, "quant_min"),
                        partGiven(&r->call, "quant_max"));
  return partAtenMul(r, partAtenSub(r, steps, zero), scale);
}

const PartRule partArithmeticRules[] = {
    {"absolute", partRuleSynonym, "aten.abs.default"},
    {"arccos", partRuleSynonym, "aten.acos.default"},
    {"arccosh", partRuleSynonym, "aten.acosh.default"},
    {"arcsin", partRuleSynonym, "aten.asin.default"},
    {"arcsinh", partRuleSynonym, "aten.asinh.default"},
    {"arctan", partRuleSynonym, "aten.atan.default"},
    {"arctanh", partRuleSynonym, "aten.atanh.default"},
    {"arctan2", partRuleSynonym, "aten.atan2.default"},
    {"fix", partRuleSynonym, "aten.trunc.default"},
    {"negative", partRuleSynonym, "aten.neg.default"},
    {"special_erf", partRuleSynonym, "aten.erf.default"},
    {"special_expit", partRuleSynonym, "aten.sigmoid.default"},
    {"special_expm1", partRuleSynonym, "aten.expm1.default"},
    {"special_log1p", partRuleSynonym, "aten.log1p.default"},
    {"subtract.Tensor", partRuleSynonym, "aten.sub.Tensor"},
    {"subtract.Scalar", partRuleSynonym, "aten.sub.Scalar"},
    {"divide.Tensor_mode", partRuleSynonym, "aten.div.Tensor_mode"},
    {"divide.Scalar_mode", partRuleSynonym, "aten.div.Scalar_mode"},
    {"clip clamp_min clamp_max", partRuleOverload, "aten.clamp.default"},
    {"clip.Tensor", partRuleSynonym, "aten.clamp.Tensor"},
    {"item", partRuleSynonym, "aten._local_scalar_dense.default"},
    {"prims.sqrt", unary, "sqrt"},
    {"multiply.Tensor multiply.Scalar", binary, "mul"},
    {"divide.Tensor divide.Scalar true_divide.Tensor true_divide.Scalar",
     binary, "div"},
    {"greater.Tensor greater.Scalar", binary, "gt"},
    {"greater_equal.Tensor greater_equal.Scalar", binary, "ge"},
    {"less.Tensor less.Scalar", binary, "lt"},
    {"less_equal.Tensor less_equal.Scalar", binary, "le"},
    {"not_equal.Tensor not_equal.Scalar", binary, "ne"},
    {"__and__.Tensor __and__.Scalar", binary, "bitwise_and"},
    {"__or__.Tensor __or__.Scalar", binary, "bitwise_or"},
    {"__xor__.Tensor __xor__.Scalar", binary, "bitwise_xor"},
    {"max.other clamp_min.Tensor", binary, "maximum"},
    {"min.other clamp_max.Tensor", binary, "minimum"},
    {"rsub.Tensor rsub.Scalar", reverseSubtract, NULL},
    {"floor_divide floor_divide.Scalar", floorDivide, NULL},
    {"square", square, NULL},
    {"float_power.Tensor_Tensor float_power.Tensor_Scalar float_power.Scalar",
     floatPower, NULL},
    {"exp2 special_exp2", exponentOfTwo, NULL},
    {"round.decimals", roundToDecimals, NULL},
    {"sinc special_sinc", sinc, NULL},
    {"i0 special_i0", besselI0, NULL},
    {"frac", fraction, NULL},
    {"sgn", realSign, NULL},
    {"erfc special_erfc", complementaryErf, NULL},
    {"deg2rad", convertAngle, NULL},
    {"rad2deg", convertAngle, "to degrees"},
    {"logit special_logit", logit, NULL},
    {"addcmul", addScaled, "mul"},
    {"addcdiv", addScaled, "div"},
    {"lerp.Tensor lerp.Scalar", lerp, NULL},
    {"hypot", hypotenuse, NULL},
    {"fmax", extremeNumber, "maximum"},
    {"fmin", extremeNumber, "minimum"},
    {"signbit", signBit, NULL},
    {"copysign.Tensor copysign.Scalar", copySign, NULL},
    {"remainder.Scalar_Tensor", binary, "remainder"},
    {"logaddexp", logAddExp, NULL},
    {"xlogy.Tensor xlogy.Scalar_Self xlogy.Scalar_Other", xlogy, NULL},
    {"isfinite", isFinite, NULL},
    {"isclose", isClose, NULL},
    {"isposinf", isInfinity, NULL},
    {"isneginf", isInfinity, "negative"},
    {"nan_to_num", nanToNumber, NULL},
    {"where.Scalar where.ScalarSelf where.ScalarOther", where, NULL},
    {"masked_fill.Scalar masked_fill.Tensor", maskedFill, NULL},
    {"heaviside", heaviside, NULL},
    {"fake_quantize_per_tensor_affine fake_quantize_per_channel_affine "
     "fake_quantize_per_tensor_affine.tensor_qparams",
     fakeQuantize, NULL},
    {0},
};
