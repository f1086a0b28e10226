// Elementwise ops, and PyTorch's conversions in terms of TOSA's.
#include "Tosa/Build/Builder.h"

#include <inttypes.h>

PartTensor *partTosaUnary(const char *name, PartTensor *x) {
  return partTosaElementwise(&(PartTosaOp){.name = name}, x->dtype, 1, &x);
}

PartTensor *partTosaBinary(const char *name, PartTensor *a, PartTensor *b) {
  PartTosaOp op = {.name = name};
  if (strcmp(name, "tosa.mul") == 0)
    op.operands[0] = partTosaZeroPoint(a->lowering, PartInt8, 0);
  bool compares =
      partIsOneOf(partRef(name), "tosa.equal tosa.greater tosa.greater_equal");
  return partTosaElementwise(&op, compares ? PartBool : a->dtype, 2,
                             (PartTensor *[]){a, b});
}

PartTensor *partTosaSelect(PartTensor *condition, PartTensor *a,
                           PartTensor *b) {
  return partTosaElementwise(&(PartTosaOp){.name = "tosa.select"}, a->dtype, 3,
                             (PartTensor *[]){condition, a, b});
}

PartTensor *partTosaNegate(PartTensor *x) {
  MlirValue zero = partTosaZeroPoint(x->lowering, x->dtype, 0);
  return partTosaElementwise(
      &(PartTosaOp){"tosa.negate", .operands = {zero, zero}}, x->dtype, 1, &x);
}

static MlirAttribute bound(const PartTensor *x, double value) {
  PartLowering *l = x->lowering;
  MlirType type = partTosaElementType(l, x->dtype);
  return partIsFloat(x->dtype)
             ? mlirFloatAttrDoubleGet(l->torch->context, type, value)
             : mlirIntegerAttrGet(type, (int64_t)value);
}

PartTensor *partTosaClamp(PartTensor *x, double low, double high) {
  PartTosaOp op = {"tosa.clamp", .attributes = {{"min_val", bound(x, low)},
                                                {"max_val", bound(x, high)}}};
  return partTosaElementwise(&op, x->dtype, 1, &x);
}

PartTensor *partTosaRawCast(PartTensor *tensor, PartDtype dtype) {
  if (tensor->dtype == dtype)
    return tensor;
  return partTosaElementwise(&(PartTosaOp){.name = "tosa.cast"}, dtype, 1,
                             &tensor);
}

PartDtype partTosaStorage(const PartLowering *l, PartDtype dtype) {
  return dtype == PartInt64 && !partTosaHas(l->spec, PartTosaInt64) ? PartInt32
                                                                    : dtype;
}

static PartTensor *like(const PartTensor *x, double value) {
  return partTosaScalar(x->lowering, x->dtype, value);
}

PartTensor *partTosaTruncate(PartTensor *x) {
  PartTensor *isBelow = partTosaBinary("tosa.greater", like(x, 0), x);
  PartTensor *up = partTosaUnary("tosa.ceil", x);
  return partTosaSelect(isBelow, up, partTosaUnary("tosa.floor", x));
}

static PartTensor *narrow(PartTensor *tensor) {
  PartLowering *l = tensor->lowering;
  // A trial does not know the values of weights.
  if (!partTosaIsConstant(tensor) ||
      (partIsFloat(tensor->dtype) && partTosaElements(tensor) > 1))
    return partIsFloat(tensor->dtype) || tensor->dtype == PartInt64
               ? partTosaRefuse(l, PartReasonDtype,
                                "it needs int64, which %s lacks", l->spec->text)
               : partTosaCast(tensor, PartInt32);
  int64_t count = partTosaIsSplat(tensor) ? 1 : partTosaElements(tensor);
  for (int64_t i = 0; i < count; ++i) {
    int64_t value = partTosaIntegerAt(tensor, i);
    if (value < INT32_MIN || value > INT32_MAX)
      return partTosaRefuse(l, PartReasonDtype,
                            "the int64 value %" PRId64
                            " does not fit int32, and %s lacks int64",
                            value, l->spec->text);
  }
  return partTosaCast(tensor, PartInt32);
}

static PartTensor *fromUnsigned(PartTensor *tensor, PartDtype dtype) {
  if (dtype == PartInt8 || dtype == PartBool)
    return partTosaCast(partTosaReinterpret(tensor, PartInt8), dtype);
  PartTensor *x = partTosaRawCast(partTosaReinterpret(tensor, PartInt8),
                                  partIsFloat(dtype) ? PartFloat32 : PartInt32);
  if (!partIsFloat(dtype))
    return partTosaCast(
        partTosaBinary("tosa.bitwise_and", x, like(x, UINT8_MAX)), dtype);
  PartTensor *isBelow = partTosaBinary("tosa.greater", like(x, 0), x);
  return partTosaCast(
      partTosaSelect(isBelow, partTosaBinary("tosa.add", x, like(x, 256)), x),
      dtype);
}

static PartTensor *fromFloat(PartTensor *x, PartDtype dtype) {
  if (dtype == PartBool)
    return partTosaUnary("tosa.logical_not",
                         partTosaBinary("tosa.equal", x, like(x, 0)));
  if (partIsFloat(dtype)) {
    if (partDtypeInfo(dtype)->bytes == partDtypeInfo(x->dtype)->bytes)
      x = partTosaRawCast(x, PartFloat32);
    return partTosaRawCast(x, dtype);
  }
  // TOSA leaves the cast of a NaN undefined.
  PartTensor *isNumber = partTosaBinary("tosa.equal", x, x);
  x = partTosaSelect(isNumber, partTosaTruncate(x), like(x, 0));
  // It also saturates, where PyTorch wraps an int32 around.
  if (dtype < PartInt32 && partTosaHas(x->lowering->spec, PartTosaInt))
    x = partTosaRawCast(x, PartInt32);
  return partTosaRawCast(x, dtype);
}

PartTensor *partTosaCast(PartTensor *tensor, PartDtype dtype) {
  PartLowering *l = tensor->lowering;
  PartDtype from = tensor->dtype;
  if (PART_FAILED(l))
    return partTosaPlaceholder(l);
  if (partTosaStorage(l, dtype) != dtype)
    return narrow(tensor);
  if (from == dtype)
    return tensor;
  if (partTosaIsConstant(tensor) && partHasArithmetic(dtype))
    return partTosaConvertConstant(tensor, dtype);
  if (from == PartUInt8)
    return fromUnsigned(tensor, dtype);
  if (dtype == PartUInt8)
    return partTosaReinterpret(
        partTosaCast(partIsFloat(from) ? fromFloat(tensor, PartInt32) : tensor,
                     PartInt8),
        dtype);
  if (partIsFloat(from))
    return fromFloat(tensor, dtype);
  if (from == PartBool && partIsFloat(dtype))
    return partTosaSelect(tensor, partTosaScalar(l, dtype, 1),
                          partTosaScalar(l, dtype, 0));
  if (from == PartInt64 && dtype == PartBool)
    return partTosaUnary("tosa.logical_not",
                         partTosaBinary("tosa.equal", tensor, like(tensor, 0)));
  // TOSA converts int64 only to and from int32.
  if (!partIsFloat(dtype) && (from == PartInt64 || dtype == PartInt64))
    tensor = partTosaRawCast(tensor, PartInt32);
  return partTosaRawCast(tensor, dtype);
}
