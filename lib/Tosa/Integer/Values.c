#include "Tosa/Integer/Values.h"

#include <inttypes.h>
#include <math.h>

enum { SignShift = 128 };

PartQuantization partPlainQuantization(PartDtype dtype, double scale) {
  int64_t high =
      dtype == PartInt48 ? ((int64_t)1 << 47) - 1 : (int64_t)partHighest(dtype);
  return (PartQuantization){
      .dtype = dtype, .scale = scale, .low = -high - 1, .high = high};
}

double partReach(const PartQuantization *quant) {
  return fmax((double)(quant->high - quant->zeroPoint),
              (double)(quant->zeroPoint - quant->low));
}

static bool isElided(PartLowering *l, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return partOpIs(op, "torch.vtensor.literal") &&
         partTypeOf(l->torch, value)->elements > 0 &&
         !partIsReadable(l->torch, partGetAttribute(op, "value"));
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

static bool readParameter(MlirValue value, const char *name, PartConstant *out,
                          void *userData) {
  PartLowering *l = userData;
  if (!l->isTrial && isElided(l, value))
    partTosaRefuse(l, PartReasonArgument, "the %s of a q or dq is elided",
                   name);
  const PartTensor *tensor = partReadWithValues(
      l, value, strcmp(name, "scale") == 0 ? PartTypicalScale : 0);
  *out = partTosaElementsOf(tensor);
  return partTosaIsConstant(tensor) && !PART_FAILED(l);
}

PartQuantization partTosaQuantization(PartLowering *l, MlirOperation op,
                                      const PartTensor *like) {
  if (partArgument(l->torch, op, "axis").ptr)
    partTosaNeedRank(like, 1, PartMaxRank);
  PartInts shape = partTosaShape(like);
  PartQuantization quant;
  const char *problem =
      partReadQuantization(l->torch, &l->arena, op, &shape,
                           (PartConstantSource){readParameter, l}, &quant);
  const char *dtype = partDtypeInfo(quant.dtype)->name;
  if (quant.channelZeroPoints)
    problem = "the zero point differs between channels, and TOSA has only one";
  if (problem)
    partTosaRefuse(l, PartReasonArgument, "%s", problem);
  else if (quant.dtype < PartUInt8 || quant.dtype > PartInt32)
    partTosaRefuse(
        l, PartReasonDtype,
        "a quantized tensor is %s, and must be uint8, int8, int16 or int32",
        dtype);
  else if (quant.zeroPoint && quant.dtype > PartInt8)
    partTosaRefuse(l, PartReasonArgument,
                   "the zero point of %s is %" PRId64
                   ", and TOSA allows only 0",
                   dtype, quant.zeroPoint);
  if (PART_FAILED(l))
    return partPlainQuantization(PartInt8, 1);
  if (quant.dtype == PartUInt8) {
    quant.dtype = PartInt8;
    quant.zeroPoint -= SignShift;
    quant.low -= SignShift;
    quant.high -= SignShift;
    quant.forNaN -= SignShift;
  }
  return quant;
}

static double scaleOfElement(const PartQuantization *quant,
                             const PartTensor *tensor, int64_t index) {
  if (!quant->channelScales)
    return quant->scale;
  int64_t run = partProduct(tensor->sizes, quant->axis + 1, tensor->rank);
  return partScaleAt(quant, index / run % tensor->sizes[quant->axis]);
}

PartTensor *partQuantizeConstant(PartTensor *constant,
                                 const PartQuantization *quant) {
  PartLowering *l = constant->lowering;
  PartInts shape = partTosaShape(constant);
  if (!partTosaIsConstant(constant))
    return partTosaRefuse(l, PartReasonArgument,
                          "the values of a float constant are not known");
  if (partTosaIsSplat(constant) && !quant->channelScales)
    return partTosaSplat(
        l, quant->dtype, shape,
        (double)partQuantizeNumber(quant, partTosaNumberAt(constant, 0)));
  PartTensor *result = partTosaNewConstant(l, quant->dtype, shape);
  PartQuantization channel = *quant;
  for (int64_t i = 0, n = partTosaElements(result); i < n && !PART_FAILED(l);
       ++i) {
    channel.scale = scaleOfElement(quant, constant, i);
    partTosaSetInteger(
        result, i, partQuantizeNumber(&channel, partTosaNumberAt(constant, i)));
  }
  return result;
}

double partRealAt(const PartQuantized *constant, int64_t index) {
  return (partTosaNumberAt(constant->data, index) -
          (double)constant->quant.zeroPoint) *
         scaleOfElement(&constant->quant, constant->data, index);
}

PartInts partStaticShape(PartLowering *l, MlirValue value) {
  const PartType *type = partTypeOf(l->torch, value);
  if (!partIsTensor(type))
    partTosaRefuse(l, PartReasonArgument,
                   "an operand or a result is not a tensor");
  else if (type->elements == PartDynamic)
    partTosaRefuse(l, PartReasonDynamicShape,
                   "a size is dynamic, and a quantized op needs static ones");
  else if (!type->elements)
    partTosaRefuse(l, PartReasonArgument,
                   "a tensor has size 0, and TOSA's least size is 1");
  return PART_FAILED(l) ? (PartInts){0} : partShapeOf(type);
}
