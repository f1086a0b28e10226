#include "Torch/Semantics/Quantization.h"

#include <inttypes.h>
#include <math.h>

typedef struct Reader {
  PartTorch *torch;
  PartArena *arena;
  PartConstantSource source;
  const char *problem; // the first; nothing is read after it
} Reader;

static bool readOperand(Reader *reader, MlirValue value, const char *name,
                        int64_t count, PartConstant *out) {
  if (reader->problem)
    return false;
  PartConstantSource source = reader->source;
  bool isKnown =
      source.read ? source.read(value, name, out, source.userData)
                  : partReadConstant(reader->torch, reader->arena, value, out);
  int64_t elements = isKnown ? partProduct(out->sizes, 0, out->rank) : 0;
  if (!isKnown || !partHasArithmetic(out->dtype))
    reader->problem = partFormat(reader->arena,
                                 "the %s of a q or dq is not a constant", name);
  else if (elements != count)
    reader->problem = partFormat(reader->arena,
                                 "the %s of a q or dq has %" PRId64
                                 " elements, and needs %" PRId64,
                                 name, elements, count);
  return isKnown && !reader->problem;
}

// Zeros for `None`.
static int64_t *readIntegers(Reader *reader, MlirValue value, const char *name,
                             int64_t count) {
  PartConstant constant;
  int64_t *items = PART_NEW(reader->arena, int64_t, (size_t)count);
  if (!partIsNone(value) && readOperand(reader, value, name, count, &constant))
    for (int64_t i = 0; i < count; ++i)
      items[i] = partLoadInteger(constant.dtype, partElementAt(&constant, i));
  return items;
}

static void readChannels(Reader *reader, MlirOperation op, int64_t count,
                         PartQuantization *out) {
  PartConstant constant;
  if (!readOperand(reader, partOperand(op, 1), "scale", count, &constant) ||
      !count)
    return;
  double *scales = PART_NEW(reader->arena, double, (size_t)count);
  for (int64_t i = 0; i < count && !reader->problem; ++i) {
    scales[i] = partLoadNumber(constant.dtype, partElementAt(&constant, i));
    if (!(scales[i] > 0 && isnormal((float)scales[i])))
      reader->problem = partFormat(
          reader->arena, "a scale is %g, and must be a positive, normal f32",
          scales[i]);
  }
  out->scale = count > 1 ? 1 : scales[0];
  out->channelScales = count > 1 ? scales : NULL;
  const int64_t *zeroPoints =
      readIntegers(reader, partOperand(op, 2), "zero point", count);
  out->zeroPoint = zeroPoints[0];
  if (!partSameSizes(zeroPoints, zeroPoints + 1, (int)count - 1))
    out->channelZeroPoints = zeroPoints;
}

const char *partReadQuantization(PartTorch *torch, PartArena *arena,
                                 MlirOperation op, const PartInts *shape,
                                 PartConstantSource source,
                                 PartQuantization *out) {
  Reader reader = {torch, arena, source, NULL};
  PartDtype dtype = partTypeOf(torch, partOperand(op, 0))->dtype;
  if (partIsFloat(dtype))
    dtype = partTypeOf(torch, partResult(op, 0))->dtype;
  *out = (PartQuantization){.dtype = dtype, .scale = 1};
  MlirValue axis = partArgument(torch, op, "axis");
  int64_t dim = *readIntegers(&reader, axis, "axis", 1);
  if (!partWrapDim(dim, shape->count, &out->axis))
    return partFormat(arena, "dim %" PRId64 " is out of range for rank %d", dim,
                      shape->count);
  readChannels(&reader, op,
               axis.ptr && shape->count ? shape->items[out->axis] : 1, out);
  out->low = *readIntegers(&reader, partArgument(torch, op, "quant_min"),
                           "minimum", 1);
  out->high = *readIntegers(&reader, partArgument(torch, op, "quant_max"),
                            "maximum", 1);
  if (reader.problem || dtype < PartUInt8 || dtype > PartInt32)
    return reader.problem;
  int64_t low = (int64_t)partLowest(dtype), high = (int64_t)partHighest(dtype);
  if (out->low < low || out->low > out->high || out->high > high ||
      out->zeroPoint < low || out->zeroPoint > high)
    return partFormat(arena,
                      "the range %" PRId64 " to %" PRId64
                      " with zero point %" PRId64 " does not fit %s",
                      out->low, out->high, out->zeroPoint,
                      partDtypeInfo(dtype)->name);
  return NULL;
}

double partScaleAt(const PartQuantization *quant, int64_t channel) {
  return quant->scale *
         (quant->channelScales ? quant->channelScales[channel] : 1);
}

int64_t partQuantizeNumber(const PartQuantization *quant, double value) {
  double steps = rintf((float)value * (float)(1 / quant->scale));
  if (isnan(steps))
    steps = (double)(quant->forNaN - quant->zeroPoint);
  return (int64_t)fmin(
      fmax(steps + (double)quant->zeroPoint, (double)quant->low),
      (double)quant->high);
}

float partDequantizeNumber(const PartQuantization *quant, int64_t value) {
  return (float)(value - quant->zeroPoint) * (float)quant->scale;
}
