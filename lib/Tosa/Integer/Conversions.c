// A q or dq that is in no integer unit, as TOSA's float ops.
#include "Tosa/Integer/Integer.h"

#include "Tosa/Integer/Values.h"
#include "Tosa/Ops/Formula.h"

// The scale, the zero point or a bound as f32, ready to broadcast with `x`.
static PartTensor *parameter(PartTensor *x, PartTensor *given) {
  PartLowering *l = x->lowering;
  PartInts shape = {0};
  if (partTosaElements(given) != 1 && partGiven(&l->call, "axis").ptr) {
    int axis = partGivenDim(&l->call, "axis", x->rank);
    for (int i = 0; i < x->rank; ++i)
      partIntsPush(&shape, i == axis ? x->sizes[i] : 1);
  }
  return partTosaReshape(partTosaCast(given, PartFloat32), shape);
}

static PartTensor *zeroPointOf(PartTensor *x) {
  PartLowering *l = x->lowering;
  return partIsNone(partOperand(l->op, 2))
             ? partTosaScalar(l, PartFloat32, 0)
             : parameter(x, partReadWithValues(l, partOperand(l->op, 2), 0));
}

static bool isZero(const PartTensor *x) {
  return partTosaIsSplat(x) && partTosaNumberAt(x, 0) == 0;
}

static PartTensor *inverseOf(PartTensor *scales) {
  PartLowering *l = scales->lowering;
  if (!partTosaIsConstant(scales))
    return reciprocal(partTosaCast(scales, PartFloat32));
  PartTensor *inverse =
      partTosaNewConstant(l, PartFloat32, partTosaShape(scales));
  for (int64_t i = 0, n = partTosaElements(inverse); i < n; ++i)
    partTosaSetNumber(inverse, i, 1 / partTosaNumberAt(scales, i));
  return inverse;
}

// Weights are converted here and now, so that they stay constants. Null if that
// cannot be done.
static PartTensor *fold(PartTensor *x, PartTensor *factors,
                        PartTensor *zeroPoints, bool quantizes) {
  enum { MostElements = 1 << 24 };
  PartLowering *l = x->lowering;
  PartInts shape = partTosaShape(x);
  if (!partTosaIsConstant(x) || !partTosaIsConstant(factors) ||
      !partTosaIsConstant(zeroPoints) || partTosaElements(x) > MostElements)
    return NULL;
  PartDtype dtype = quantizes ? partTosaResultDtype(l) : PartFloat32;
  double low = quantizes ? partGivenNumber(&l->call, "quant_min", 0) : 0;
  double high = quantizes ? partGivenNumber(&l->call, "quant_max", 0) : 0;
  if (l->isTrial)
    return partTosaSplat(l, dtype, shape, 1);
  int axis = partGivenDim(&l->call, "axis", x->rank);
  int64_t run = partProduct(x->sizes, axis + 1, x->rank);
  PartTensor *result = partTosaNewConstant(l, dtype, shape);
  for (int64_t i = 0, n = partTosaElements(x); i < n && !PART_FAILED(l); ++i) {
    float value = (float)partTosaNumberAt(x, i);
    float factor =
        (float)partTosaNumberAt(factors, i / run % partTosaElements(factors));
    float zeroPoint = (float)partTosaNumberAt(
        zeroPoints, i / run % partTosaElements(zeroPoints));
    partTosaSetNumber(
        result, i,
        quantizes ? fmin(fmax(rintf(value * factor) + zeroPoint, low), high)
                  : (value - zeroPoint) * factor);
  }
  return result;
}

static PartTensor *lowerQuantize(PartLowering *l) {
  PartTensor *x = partReadWeight(l, partOperand(l->op, 0));
  PartTensor *inverse =
      parameter(x, inverseOf(partReadWithValues(l, partOperand(l->op, 1),
                                                PartTypicalScale)));
  PartTensor *zeroPoint = zeroPointOf(x);
  PartTensor *folded = fold(x, inverse, zeroPoint, true);
  if (folded)
    return folded;
  x = multiply(partTosaCast(x, PartFloat32), inverse);
  // The cast rounds halves to even, so the zero point must be added after it.
  // The bound keeps that sum within int32.
  if (!isZero(zeroPoint))
    x = partTosaClamp(x, -0x1p30, 0x1p30);
  x = partTosaRawCast(x, PartInt32);
  if (!isZero(zeroPoint))
    x = add(x, partTosaCast(zeroPoint, PartInt32));
  x = larger(x, like(x, partGivenNumber(&l->call, "quant_min", 0)));
  return smaller(x, like(x, partGivenNumber(&l->call, "quant_max", 0)));
}

static PartTensor *lowerDequantize(PartLowering *l) {
  PartTensor *x = partReadWeight(l, partOperand(l->op, 0));
  PartTensor *scale = parameter(
      x, partReadWithValues(l, partOperand(l->op, 1), PartTypicalScale));
  PartTensor *zeroPoint = zeroPointOf(x);
  PartTensor *folded = fold(x, scale, zeroPoint, false);
  if (folded)
    return folded;
  x = partTosaCast(x, PartFloat32);
  return multiply(isZero(zeroPoint) ? x : subtract(x, zeroPoint), scale);
}

#define FORMS(name)                                                            \
  "quantized_decomposed." name "_per_tensor.default "                          \
  "quantized_decomposed." name "_per_tensor.tensor "                           \
  "quantized_decomposed." name "_per_channel.default"

const PartTosaRow partIntegerRows[] = {
    {FORMS("quantize"), PartRowInt, .lower = lowerQuantize,
     .condition = "outside a bracket, needs FP as well"},
    {FORMS("dequantize"), PartRowInt, .lower = lowerDequantize,
     .condition = "outside a bracket, needs FP as well"},
    {0},
};
