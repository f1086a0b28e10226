// TOSA's elementwise ops and reductions, in ATen.
#include "Kernels/Foreign/Foreign.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Semantics/TosaSchema.h"

#include <math.h>

#define IN(index) partForeignInput(r, index)
#define WIDE(index) partAtenCast(r, IN(index), PartInt64)

static bool ignoresNan(PartRewrite *r) {
  return partTosaModeIs(r->op, "nan_mode", "IGNORE") &&
         partIsFloatTensor(r->torch, r->self);
}

// Puts `other` in the place of each NaN, if the op ignores those.
static MlirValue withoutNans(PartRewrite *r, MlirValue x, MlirValue other) {
  return ignoresNan(r)
             ? partAtenWhere(r, partAtenUnary(r, "isnan", x), other, x)
             : x;
}

// ATen has the same name unless `detail` gives another.
static const char *nameOf(const PartRewrite *r) {
  return r->detail ? r->detail
                   : partOpInfo(r->torch, r->op)->key + strlen("tosa.");
}

static MlirValue unary(PartRewrite *r) {
  return partAtenUnary(r, nameOf(r), IN(0));
}

static MlirValue binary(PartRewrite *r) {
  MlirValue a = IN(0), b = IN(1);
  return partAtenBinary(r, nameOf(r), withoutNans(r, a, b),
                        withoutNans(r, b, a));
}

static MlirValue multiply(PartRewrite *r) {
  if (partIsFloat(r->result->dtype))
    return binary(r);
  return partForeignRoundShift(r, partAtenMul(r, WIDE(0), WIDE(1)), IN(2));
}

static MlirValue divide(PartRewrite *r) {
  return PART_ATEN(r, "aten.div.Tensor_mode",
                   partTensorType(r->torch, r->result->rank, r->result->sizes,
                                  r->result->dtype),
                   IN(0), IN(1),
                   partBuildString(&r->builder, partRef("trunc")));
}

// The bits of an operand, as an int64 that is not negative.
static MlirValue withoutSign(PartRewrite *r, intptr_t index) {
  unsigned bytes =
      partElementBytes(partTypeOf(r->torch, partOperand(r->op, index)));
  partRewriteNeeds(r, bytes < sizeof(int64_t));
  return partAtenWith(r, "bitwise_and", WIDE(index),
                      ldexp(1, 8 * (int)bytes) - 1);
}

static MlirValue shiftRight(PartRewrite *r) {
  if (!r->detail && partForeignInt(r, "round"))
    return partForeignRoundShift(r, WIDE(0), IN(1));
  return partAtenBinary(r, "bitwise_right_shift",
                        r->detail ? withoutSign(r, 0) : WIDE(0), WIDE(1));
}

static MlirValue leadingZeros(PartRewrite *r) {
  double powers[32];
  for (int i = 0; i < 32; ++i)
    powers[i] = ldexp(1, i);
  MlirValue isBelow =
      partAtenBinary(r, "lt", partAtenUnsqueeze(r, withoutSign(r, 0), -1),
                     partAtenLiteral(r, &PART_INTS(32), powers, PartInt64));
  return partAtenReduce(r, "sum", partAtenCast(r, isBelow, PartInt32),
                        partDimBit(r->result->rank), false);
}

static MlirValue negate(PartRewrite *r) {
  if (partIsFloat(r->result->dtype))
    return partAtenUnary(r, "neg", IN(0));
  return partForeignSaturate(
      r, partAtenSub(r, WIDE(2), partAtenSub(r, WIDE(0), WIDE(1))));
}

static MlirValue bound(PartRewrite *r, const char *name) {
  MlirAttribute value = partGetAttribute(r->op, name);
  if (mlirAttributeIsAFloat(value))
    return partAtenFloat(r, mlirFloatAttrGetValueDouble(value));
  return partAtenInt(r, mlirIntegerTypeIsUnsigned(mlirAttributeGetType(value))
                            ? (int64_t)mlirIntegerAttrGetValueUInt(value)
                            : mlirIntegerAttrGetValueSInt(value));
}

static MlirValue clamp(PartRewrite *r) {
  MlirValue low = bound(r, "min_val");
  return partAtenClamp(r, withoutNans(r, IN(0), low), low, bound(r, "max_val"));
}

static MlirValue choose(PartRewrite *r) {
  return partAtenWhere(r, IN(0), IN(1), IN(2));
}

static MlirValue cast(PartRewrite *r) {
  if (!partIsFloatTensor(r->torch, r->self) ||
      partDtypeInfo(r->result->dtype)->kind != PartKindInteger)
    return IN(0);
  partRewriteNeeds(r, r->result->dtype != PartInt64);
  return partForeignSaturate(
      r, partAtenUnary(r, "round", partAtenCast(r, IN(0), PartFloat64)));
}

static MlirValue lookUp(PartRewrite *r, MlirValue index) {
  PartExtents shape = partExtentsOf(r, index);
  return partAtenView(
      r,
      partAtenIndexSelect(r, WIDE(1), 0,
                          partAtenFlatten(r, index, 0, shape.rank)),
      &shape);
}

// A table for int16 has an entry for every 128th value, and blends the two.
static MlirValue table(PartRewrite *r) {
  if (r->result->dtype == PartInt8)
    return lookUp(r, partAtenWith(r, "sub", WIDE(0), INT8_MIN));
  MlirValue x = partAtenWith(r, "sub", WIDE(0), INT16_MIN);
  MlirValue index =
      partAtenBinary(r, "bitwise_right_shift", x,
                     partAtenAsTensor(r, partAtenInt(r, 7), PartInt64));
  MlirValue base = lookUp(r, index);
  MlirValue slope =
      partAtenSub(r, lookUp(r, partAtenWith(r, "add", index, 1)), base);
  return partAtenAdd(
      r, partAtenWith(r, "mul", base, 128),
      partAtenMul(r, slope, partAtenWith(r, "bitwise_and", x, 127)));
}

static MlirValue rescale(PartRewrite *r) {
  bool readsUnsigned = partForeignInt(r, "input_unsigned");
  bool givesUnsigned = partForeignInt(r, "output_unsigned");
  MlirValue x = readsUnsigned
                    ? partAtenSub(r, withoutSign(r, 0), withoutSign(r, 3))
                    : partAtenSub(r, WIDE(0), WIDE(3));
  MlirValue scaled = partAtenMul(r, x, WIDE(1));
  if (partTosaModeIs(r->op, "rounding_mode", "DOUBLE_ROUND")) {
    MlirValue nudge =
        partAtenWhere(r, partAtenWith(r, "ge", x, 0), partAtenInt(r, 1 << 30),
                      partAtenInt(r, -(1 << 30)));
    scaled = partAtenAdd(
        r, scaled, partAtenMul(r, nudge, partAtenWith(r, "gt", IN(2), 31)));
  }
  x = partAtenAdd(r, partForeignRoundShift(r, scaled, IN(2)),
                  givesUnsigned ? withoutSign(r, 4) : WIDE(4));
  if (!givesUnsigned)
    return partForeignSaturate(r, x);
  return partAtenClamp(
      r, x, partAtenInt(r, 0),
      partAtenInt(r,
                  (int64_t)ldexp(1, 8 * (int)partElementBytes(r->result)) - 1));
}

// Where NaNs are ignored, a row of them alone still gives one.
static MlirValue reduce(PartRewrite *r) {
  MlirValue x = IN(0);
  PartDims dims = partDimBit((int)partForeignInt(r, "axis"));
  MlirValue worst =
      partAtenFloat(r, strcmp(r->detail, "amax") ? INFINITY : -INFINITY);
  MlirValue result =
      partAtenReduce(r, r->detail, withoutNans(r, x, worst), dims, true);
  if (!ignoresNan(r))
    return result;
  MlirValue hasNumber =
      partAtenReduce(r, "any", partAtenBinary(r, "eq", x, x), dims, true);
  return partAtenWhere(r, hasNumber, result, partAtenFloat(r, NAN));
}

// `detail` is an op that takes one dimension.
static MlirValue reduceAlong(PartRewrite *r) {
  int64_t axis = partForeignInt(r, "axis");
  MlirValue x = withoutNans(r, IN(0), partAtenFloat(r, -INFINITY));
  bool locates = partOpIs(r->op, "tosa.argmax");
  return PART_ATEN(
      r, r->detail,
      partAtenReducedType(r, x, partDimBit((int)axis), !locates,
                          locates ? PartInt64 : partAtenDtype(r, x)),
      x, partAtenInt(r, axis), partAtenBool(r, !locates));
}

static MlirValue matrixProduct(PartRewrite *r) {
  return partAtenMatmul(r, partForeignCentred(r, 0, 2),
                        partForeignCentred(r, 1, 3));
}

const PartRule partForeignArithmetic[] = {
    {"tosa.abs tosa.ceil tosa.cos tosa.erf tosa.exp tosa.floor tosa.log "
     "tosa.reciprocal tosa.rsqrt tosa.sigmoid tosa.sin tosa.tanh "
     "tosa.bitwise_not tosa.logical_not",
     unary, NULL},
    {"tosa.add tosa.sub tosa.pow tosa.maximum tosa.minimum tosa.bitwise_and "
     "tosa.bitwise_or tosa.bitwise_xor tosa.logical_and tosa.logical_or "
     "tosa.logical_xor",
     binary, NULL},
    {"tosa.equal", binary, "eq"},
    {"tosa.greater", binary, "gt"},
    {"tosa.greater_equal", binary, "ge"},
    {"tosa.logical_left_shift", binary, "bitwise_left_shift"},
    {"tosa.logical_right_shift", shiftRight, "logical"},
    {"tosa.arithmetic_right_shift", shiftRight, NULL},
    {"tosa.mul", multiply, NULL},
    {"tosa.intdiv", divide, NULL},
    {"tosa.clz", leadingZeros, NULL},
    {"tosa.negate", negate, NULL},
    {"tosa.clamp", clamp, NULL},
    {"tosa.select", choose, NULL},
    {"tosa.cast tosa.identity", cast, NULL},
    {"tosa.table", table, NULL},
    {"tosa.rescale", rescale, NULL},
    {"tosa.reduce_sum", reduce, "sum"},
    {"tosa.reduce_max", reduce, "amax"},
    {"tosa.reduce_min", reduce, "amin"},
    {"tosa.reduce_any", reduce, "any"},
    {"tosa.reduce_all", reduceAlong, "aten.all.dim"},
    {"tosa.reduce_product", reduceAlong, "aten.prod.dim_int"},
    {"tosa.argmax", reduceAlong, "aten.argmax.default"},
    {"tosa.matmul", matrixProduct, NULL},
    {0},
};
