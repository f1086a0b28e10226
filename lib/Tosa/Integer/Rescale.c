// tosa.rescale. TOSA leaves a product beyond 32 bits undefined, so whatever
// could give one is bounded first.
#include "Tosa/Integer/Values.h"

#include "Tosa/Ops/Formula.h"

enum { MostShift = 62 };
// Times this, any integer but zero is beyond int16, whatever the zero point.
static const double Saturating = 0x1p17;
// The specification bounds the operand by 2^(shift-1), which is at least this
// over the factor.
static const double MostProduct = 0x1p29;

// `factor` is about `*multiplier / 2^*shift`, with a multiplier of `bits` bits.
static void splitFactor(double factor, int bits, int64_t *multiplier,
                        int64_t *shift) {
  int exponent = 0;
  frexp(factor, &exponent);
  *shift = bits - exponent > MostShift ? MostShift : bits - exponent;
  *multiplier = llround(ldexp(factor, (int)*shift));
  if (*multiplier >> bits) {
    *multiplier /= 2;
    --*shift;
  }
}

typedef struct Factors {
  int64_t count; // more than one only along the last dimension
  double *items;
} Factors;

static PartTensor *emitRescale(PartTensor *x, Factors factors,
                               int64_t inputZero, PartDtype dtype,
                               int64_t outputZero) {
  PartLowering *l = x->lowering;
  MlirContext context = l->torch->context;
  // A 48-bit input leaves room for only a 16-bit multiplier.
  bool isWide = x->dtype != PartInt48;
  PartInts shape = PART_INTS(factors.count);
  PartTensor *multipliers =
      partTosaNewConstant(l, isWide ? PartInt32 : PartInt16, shape);
  PartTensor *shifts = partTosaNewConstant(l, PartInt8, shape);
  for (int64_t i = 0, multiplier, shift; i < factors.count; ++i) {
    splitFactor(factors.items[i], isWide ? 31 : 15, &multiplier, &shift);
    partTosaSetInteger(multipliers, i, multiplier);
    partTosaSetInteger(shifts, i, shift);
  }
  PartTosaOp op = {
      "tosa.rescale",
      .attributes = {
          {"scale32", mlirBoolAttrGet(context, isWide)},
          {"rounding_mode",
           partTosaAttribute(l, "#tosa.rounding_mode<SINGLE_ROUND>")},
          {"per_channel", mlirBoolAttrGet(context, factors.count > 1)},
          {"input_unsigned", mlirBoolAttrGet(context, x->dtype == PartUInt8)},
          {"output_unsigned", mlirBoolAttrGet(context, dtype == PartUInt8)}}};
  MlirValue *operand = op.operands;
  if (factors.count > 1)
    *operand++ = partTosaValue(x);
  *operand++ = partTosaValue(multipliers);
  *operand++ = partTosaValue(shifts);
  *operand++ = partTosaZeroPoint(l, x->dtype, inputZero);
  *operand = partTosaZeroPoint(l, dtype, outputZero);
  return factors.count > 1 ? partTosaEmit(l, dtype, partTosaShape(x), &op)
                           : partTosaElementwise(&op, dtype, 1, &x);
}

static PartTensor *rescaleBy(PartTensor *x, double factor, int64_t inputZero,
                             PartDtype dtype, int64_t outputZero) {
  return emitRescale(x, (Factors){1, &factor}, inputZero, dtype, outputZero);
}

PartTensor *partShiftSign(PartTensor *x) {
  enum { Shift = 128 };
  bool isUnsigned = x->dtype == PartUInt8;
  PartDtype dtype = isUnsigned ? PartInt8 : PartUInt8;
  if (!partTosaIsConstant(x))
    return rescaleBy(x, 1, isUnsigned ? Shift : 0, dtype,
                     isUnsigned ? 0 : Shift);
  PartTensor *result =
      partTosaNewConstant(x->lowering, dtype, partTosaShape(x));
  for (int64_t i = 0, n = partTosaElements(result); i < n; ++i)
    partTosaSetInteger(result, i,
                       partTosaIntegerAt(x, i) + (isUnsigned ? -Shift : Shift));
  return result;
}

// Bounds an int32 to where every output has saturated already.
static PartTensor *bound(PartTensor *x, Factors factors) {
  PartTensor *bounds[2];
  for (int side = 0; side < 2; ++side) {
    bounds[side] =
        partTosaNewConstant(x->lowering, PartInt32, PART_INTS(factors.count));
    for (int64_t i = 0; i < factors.count; ++i)
      partTosaSetNumber(
          bounds[side], i,
          (side ? 1 : -1) *
              fmin(ceil(Saturating / factors.items[i]), INT32_MAX));
    if (!x->rank)
      bounds[side] = partTosaReshape(bounds[side], (PartInts){0});
  }
  return smaller(larger(x, bounds[0]), bounds[1]);
}

static PartTensor *rescale(PartQuantized value,
                           const PartQuantization *target) {
  PartLowering *l = value.data->lowering;
  PartTensor *x = value.data;
  const PartQuantization *quant = &value.quant;
  int last = x->rank - 1;
  Factors factors = {quant->channelScales ? x->sizes[quant->axis] : 1, NULL};
  factors.items = PART_NEW(&l->arena, double, (size_t)factors.count);
  double largest = 0;
  for (int64_t i = 0; i < factors.count; ++i) {
    factors.items[i] = partScaleAt(quant, i) / target->scale;
    if (target->dtype != PartInt32)
      factors.items[i] = fmin(factors.items[i], Saturating);
    largest = fmax(largest, factors.items[i]);
  }
  if (factors.count > 1)
    x = partTosaMoveAxis(x, quant->axis, last);
  int64_t zeroPoint = quant->zeroPoint;
  if (x->dtype == PartInt48) {
    if (partReach(quant) * largest > INT32_MAX - Saturating ||
        largest >= 0x1p12)
      return partTosaRefuse(
          l, PartReasonHardwareLimit,
          "a 48-bit sum could scale to %.3g, and TOSA's rescale "
          "holds only 32 bits",
          partReach(quant) * largest);
  } else if (target->dtype != PartInt32 &&
             partReach(quant) * largest >= MostProduct) {
    if (x->dtype != PartInt32)
      x = rescaleBy(x, 1, zeroPoint, PartInt32, 0);
    zeroPoint = 0;
    x = bound(x, factors);
  }
  x = emitRescale(x, factors, zeroPoint, target->dtype, target->zeroPoint);
  return factors.count > 1 ? partTosaMoveAxis(x, last, quant->axis) : x;
}

PartQuantized partRequantize(PartQuantized value,
                             const PartQuantization *target) {
  PartLowering *l = value.data->lowering;
  PartQuantized result = {value.data, *target};
  PartQuantization held = value.quant;
  if (PART_FAILED(l))
    return result;
  // Vela makes one op of a sum only if both sides are widened alike.
  bool isFused = partTosaAims(l, PartTosaEthos) && held.dtype == PartInt8 &&
                 target->dtype == PartInt32;
  if (partTosaIsSplat(value.data) && !held.channelScales && !isFused) {
    double steps =
        rint(partRealAt(&value, 0) / target->scale) + (double)target->zeroPoint;
    result.data = partTosaSplat(
        l, target->dtype, partTosaShape(value.data),
        fmin(fmax(steps, (double)target->low), (double)target->high));
    return result;
  }
  if (held.channelScales || held.dtype != target->dtype ||
      held.scale != target->scale || held.zeroPoint != target->zeroPoint) {
    result.data = rescale(value, target);
    held = partPlainQuantization(target->dtype, target->scale);
  }
  if (target->dtype != PartInt32 &&
      (held.low < target->low || held.high > target->high))
    result.data =
        partTosaClamp(result.data, (double)target->low, (double)target->high);
  return result;
}

// The largest real number that `value` can hold.
static double extentOf(const PartQuantized *value) {
  const PartQuantization *quant = &value->quant;
  double scale = partScaleAt(quant, 0);
  for (int64_t i = 1;
       quant->channelScales && i < value->data->sizes[quant->axis]; ++i)
    scale = fmax(scale, partScaleAt(quant, i));
  return scale * fmax(partReach(quant), 1);
}

PartQuantized partWiden(PartQuantized value, double scale) {
  if (PART_FAILED(value.data->lowering))
    return value;
  PartQuantization target = partPlainQuantization(PartInt32, scale);
  target.high = (int64_t)fmin(ceil(extentOf(&value) / scale), INT32_MAX);
  target.low = -target.high;
  return partRequantize(value, &target);
}

void partAlign(PartQuantized *a, PartQuantized *b) {
  // The most with which Vela fuses the rescales of an int8 sum into one op.
  enum { Bits = 26, ByteReach = 128 };
  if (PART_FAILED(a->data->lowering))
    return;
  // A power of two below the larger operand's scale keeps that one exact.
  const PartQuantized *wider = extentOf(a) >= extentOf(b) ? a : b;
  // Nor does it fuse them if the other has the coarser steps.
  if (partTosaAims(a->data->lowering, PartTosaEthos) &&
      a->quant.dtype == PartInt8 && b->quant.dtype == PartInt8 &&
      !a->quant.channelScales && !b->quant.channelScales)
    wider = a->quant.scale >= b->quant.scale ? a : b;
  double reach = fmax(partReach(&wider->quant), 1);
  double scale =
      ldexp(extentOf(wider) / reach, ilogb(fmax(reach, ByteReach)) - Bits);
  *a = partWiden(*a, scale);
  *b = partWiden(*b, scale);
}
