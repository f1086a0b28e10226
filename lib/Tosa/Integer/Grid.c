#include "Tosa/Integer/Grid.h"

#include "Torch/Semantics/Indexing.h"
#include "Tosa/Build/Elements.h"

#include <inttypes.h>
#include <math.h>

enum { SignShift = 128 };

PartGrid partPlainGrid(PartDtype dtype, double scale) {
  int64_t high =
      dtype == PartInt48 ? ((int64_t)1 << 47) - 1 : (int64_t)partHighest(dtype);
  return (PartGrid){
      .dtype = dtype, .scale = scale, .low = -high - 1, .high = high};
}

double partScaleAt(const PartGrid *grid, int64_t channel) {
  return grid->scale * (grid->channelScales ? grid->channelScales[channel] : 1);
}

double partReach(const PartGrid *grid) {
  return fmax((double)(grid->high - grid->zeroPoint),
              (double)(grid->zeroPoint - grid->low));
}

static bool isElided(PartLowering *l, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return partOpIs(op, "torch.vtensor.literal") &&
         partTypeOf(l->torch, value)->elements > 0 &&
         !partTosaIsReadable(l->torch, partGetAttribute(op, "value"));
}

PartTensor *partReadWithValues(PartLowering *l, MlirValue value,
                               double typical) {
  if (!l->isTrial)
    return partTosaOperand(l, value);
  const PartType *type = partTypeOf(l->torch, value);
  if (isElided(l, value))
    return partTosaSplat(l, type->dtype, partShapeOf(type), typical);
  l->isTrial = false;
  partTosaFind(l, value);
  l->isTrial = true;
  return partTosaOperand(l, value);
}

PartTensor *partReadWeight(PartLowering *l, MlirValue value) {
  return isElided(l, value) ? partReadWithValues(l, value, 1)
                            : partTosaOperand(l, value);
}

// Null, after refusing, unless the operand is a constant with `count` elements.
static const PartTensor *readConstant(PartLowering *l, MlirValue value,
                                      const char *name, int64_t count,
                                      double typical) {
  if (!l->isTrial && isElided(l, value))
    partTosaRefuse(l, PartReasonArgument, "the %s of a q or dq is elided",
                   name);
  const PartTensor *tensor = partReadWithValues(l, value, typical);
  if (!partTosaIsConstant(tensor))
    partTosaRefuse(l, PartReasonArgument,
                   "the %s of a q or dq is not a constant", name);
  else if (partTosaElements(tensor) != count)
    partTosaRefuse(l, PartReasonArgument,
                   "the %s of a q or dq has %" PRId64
                   " elements, and needs %" PRId64,
                   name, partTosaElements(tensor), count);
  return partTosaFailed(l) ? NULL : tensor;
}

static double checkedScale(PartLowering *l, const PartTensor *scales,
                           int64_t index) {
  double scale = scales ? partTosaNumberAt(scales, index) : 1;
  if (scale > 0 && isnormal((float)scale))
    return scale;
  partTosaRefuse(l, PartReasonArgument,
                 "a scale is %g, and must be a positive, normal f32", scale);
  return 1;
}

// The one integer that an operand holds `count` times; zero for `None`.
static int64_t readInteger(PartLowering *l, MlirValue value, const char *name,
                           int64_t count) {
  const PartTensor *tensor =
      partIsNone(value) ? NULL : readConstant(l, value, name, count, 0);
  for (int64_t i = 1; tensor && i < count; ++i)
    if (partTosaIntegerAt(tensor, i) != partTosaIntegerAt(tensor, 0))
      partTosaRefuse(l, PartReasonArgument,
                     "the %s differs between channels, and TOSA has only one",
                     name);
  return tensor && count ? partTosaIntegerAt(tensor, 0) : 0;
}

static void checkGrid(PartLowering *l, const PartGrid *grid) {
  const char *dtype = partDtypeInfo(grid->dtype)->name;
  if (grid->dtype < PartUInt8 || grid->dtype > PartInt32) {
    partTosaRefuse(
        l, PartReasonDtype,
        "a quantized tensor is %s, and must be uint8, int8, int16 or "
        "int32",
        dtype);
    return;
  }
  int64_t low = (int64_t)partLowest(grid->dtype),
          high = (int64_t)partHighest(grid->dtype);
  if (grid->low < low || grid->low > grid->high || grid->high > high ||
      grid->zeroPoint < low || grid->zeroPoint > high)
    partTosaRefuse(l, PartReasonArgument,
                   "the range %" PRId64 " to %" PRId64
                   " with zero point %" PRId64 " does not fit %s",
                   grid->low, grid->high, grid->zeroPoint, dtype);
  if (grid->zeroPoint && grid->dtype > PartInt8)
    partTosaRefuse(l, PartReasonArgument,
                   "the zero point of %s is %" PRId64
                   ", and TOSA allows only 0",
                   dtype, grid->zeroPoint);
}

PartGrid partReadGrid(PartLowering *l, MlirOperation op,
                      const PartTensor *like) {
  PartTorch *torch = l->torch;
  MlirValue input = partOperand(op, 0), result = partResult(op, 0);
  bool quantizes = partIsFloat(partTosaDtypeOf(l, input));
  PartGrid grid = {.dtype = partTosaDtypeOf(l, quantizes ? result : input),
                   .scale = 1};
  MlirValue axis = partArgument(torch, op, "axis");
  int64_t count = 1;
  if (axis.ptr && partTosaNeedRank(like, 1, PartMaxRank)) {
    grid.axis = partTosaAxis(l, readInteger(l, axis, "axis", 1), like->rank);
    count = like->sizes[grid.axis];
  }
  const PartTensor *scales =
      readConstant(l, partOperand(op, 1), "scale", count, PartTypicalScale);
  if (scales && count > 1) {
    double *channelScales = PART_NEW(&l->arena, double, (size_t)count);
    for (int64_t i = 0; i < count; ++i)
      channelScales[i] = checkedScale(l, scales, i);
    grid.channelScales = channelScales;
  } else if (count) {
    grid.scale = checkedScale(l, scales, 0);
  }
  grid.zeroPoint = readInteger(l, partOperand(op, 2), "zero point", count);
  grid.low = readInteger(l, partArgument(torch, op, "quant_min"), "minimum", 1);
  grid.high =
      readInteger(l, partArgument(torch, op, "quant_max"), "maximum", 1);
  checkGrid(l, &grid);
  if (partTosaFailed(l))
    return partPlainGrid(PartInt8, 1);
  if (grid.dtype == PartUInt8) {
    grid.dtype = PartInt8;
    grid.zeroPoint -= SignShift;
    grid.low -= SignShift;
    grid.high -= SignShift;
    grid.forNaN -= SignShift;
  }
  return grid;
}

int64_t partQuantizeNumber(const PartGrid *grid, double value) {
  double steps = rintf((float)value * (float)(1 / grid->scale));
  if (isnan(steps))
    steps = (double)(grid->forNaN - grid->zeroPoint);
  return (int64_t)fmin(fmax(steps + (double)grid->zeroPoint, (double)grid->low),
                       (double)grid->high);
}

float partDequantizeNumber(const PartGrid *grid, int64_t value) {
  return (float)(value - grid->zeroPoint) * (float)grid->scale;
}

static double scaleOfElement(const PartGrid *grid, const PartTensor *tensor,
                             int64_t index) {
  if (!grid->channelScales)
    return grid->scale;
  int64_t run = partTosaProduct(tensor->sizes, grid->axis + 1, tensor->rank);
  return partScaleAt(grid, index / run % tensor->sizes[grid->axis]);
}

PartTensor *partQuantizeConstant(PartTensor *constant, const PartGrid *grid) {
  PartLowering *l = constant->lowering;
  PartInts shape = partTosaShape(constant);
  if (!partTosaIsConstant(constant))
    return partTosaRefuse(l, PartReasonArgument,
                          "the values of a float constant are not known");
  if (partTosaIsSplat(constant) && !grid->channelScales)
    return partTosaSplat(
        l, grid->dtype, shape,
        (double)partQuantizeNumber(grid, partTosaNumberAt(constant, 0)));
  PartTensor *result = partTosaNewConstant(l, grid->dtype, shape);
  PartGrid channel = *grid;
  for (int64_t i = 0, n = partTosaElements(result); i < n && !partTosaFailed(l);
       ++i) {
    channel.scale = scaleOfElement(grid, constant, i);
    partTosaSetInteger(
        result, i, partQuantizeNumber(&channel, partTosaNumberAt(constant, i)));
  }
  return result;
}

double partRealAt(const PartQuantized *constant, int64_t index) {
  return (partTosaNumberAt(constant->data, index) -
          (double)constant->grid.zeroPoint) *
         scaleOfElement(&constant->grid, constant->data, index);
}
