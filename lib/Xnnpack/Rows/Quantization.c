// q and dq ops: PT2E's, and torchao's affine ones.
#include "Torch/Semantics/Quantized.h"
#include "Xnnpack/Rows/RunTimeScales.h"

#include <math.h>

static const PartQuantization *weightQuantization(PartXnn *x,
                                                  const PartXnnTensor *weight) {
  PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
  const char *problem =
      partReadQuantization(x->torch, &x->arena, x->op, &weight->shape,
                           (PartConstantSource){0}, quant);
  PART_XNN_NEEDS(x, !problem, PartReasonArgument, "%s", problem ? problem : "");
  return quant;
}

static PartXnnTensor *quantizeWeight(PartXnn *x, const PartXnnTensor *weight) {
  const PartQuantization *quant = weightQuantization(x, weight);
  const float *items = partXnnFloatsOf(x, weight);
  char *bytes = NULL;
  PartXnnTensor *result =
      partXnnNewConstant(x, partXnnResultDtype(x), weight->shape, &bytes);
  const int64_t *sizes = weight->shape.items;
  int64_t count =
      items && bytes ? partProduct(sizes, 0, weight->shape.count) : 0;
  int64_t run = partProduct(sizes, quant->axis + 1, weight->shape.count);
  for (int64_t i = 0; i < count; ++i) {
    PartQuantization one = *quant;
    int64_t channel = quant->channelScales ? i / run % sizes[quant->axis] : 0;
    one.scale = partScaleAt(quant, channel);
    one.zeroPoint = quant->channelZeroPoints ? quant->channelZeroPoints[channel]
                                             : quant->zeroPoint;
    partStoreInteger(result->dtype,
                     bytes + (i * partDtypeInfo(result->dtype)->bytes),
                     partQuantizeNumber(&one, items[i]));
  }
  return result;
}

static const PartQuantization *activationQuantization(PartXnn *x) {
  const PartQuantization *quant = partXnnActivationQuantization(x, x->op);
  PART_XNN_NEEDS(x, quant, PartReasonDtype,
                 "XNNPACK's activations are int8, with one constant scale");
  return quant;
}

static PartXnnTensor *quantize(PartXnn *x) {
  if (partXnnUsesChosenScale(x->torch, x->op))
    return partXnnQuantizeAtRunTime(x);
  PartXnnTensor *self = partXnnOperand(x, 0);
  if (!self->value && partIsQuantize(x->torch, x->op))
    return quantizeWeight(x, self);
  const PartQuantization *quant = activationQuantization(x);
  if (PART_FAILED(x))
    return self;
  PartXnnTensor *result = partXnnCopyOf(x, self);
  if (!partXnnHaveOneScale(self->quant, quant) ||
      self->quant->low < quant->low || self->quant->high > quant->high) {
    result = partXnnAsFloat(x, self, PartFloat32);
    if (quant->low > INT8_MIN || quant->high < INT8_MAX)
      result = partXnnClamp(x, result, partDequantizeNumber(quant, quant->low),
                            partDequantizeNumber(quant, quant->high));
    result->value = partXnnConverted(
        x, result->value, partXnnValueFor(PartInt8, quant, result->shape));
    result->quant = quant;
  }
  result->dtype = PartInt8;
  return result;
}

// A value of XNNPACK's has one scale, so all who make or read it must agree.
static bool othersAgree(PartXnn *x, const PartQuantization *quant) {
  enum { MostCompared = 64 };
  MlirValue integers = partOperand(x->op, 0);
  MlirOperation source = partDefiningOp(integers);
  if (partIsQuantize(x->torch, source) &&
      !partXnnHaveOneScale(quant, partXnnActivationQuantization(x, source)))
    return false;
  int compared = 0;
  PART_FOR_USES (use, integers) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (++compared > MostCompared || partIsQuantize(x->torch, source))
      break;
    if (partIsDequantize(x->torch, user) &&
        !partXnnHaveOneScale(quant, partXnnActivationQuantization(x, user)))
      return false;
  }
  return true;
}

static PartXnnTensor *dequantize(PartXnn *x) {
  if (partXnnUsesChosenScale(x->torch, x->op))
    return partXnnDequantizeAtRunTime(x);
  bool isWeight = partXnnIsConstant(x->torch, partOperand(x->op, 0)) &&
                  partIsDequantize(x->torch, x->op);
  const PartQuantization *quant = isWeight ? NULL : activationQuantization(x);
  if (!isWeight && !PART_FAILED(x))
    PART_XNN_NEEDS(x, othersAgree(x, quant), PartReasonArgument,
                   "its integers have another scale elsewhere");
  if (!isWeight && x->isTrial)
    return NULL;
  PartXnnTensor *result = partXnnCopyOf(x, partXnnOperand(x, 0));
  if (isWeight)
    result->quant = weightQuantization(x, result);
  PART_XNN_NEEDS(x, isWeight || partXnnHaveOneScale(result->quant, quant),
                 PartReasonArgument,
                 "its integers have another scale elsewhere");
  result->dtype = partXnnResultDtype(x);
  return result;
}

// The operands are the integers, the block that shares a scale, the scales, the
// zero points, the dtype, and the least and the most integer.
static PartXnnTensor *dequantizeAffine(PartXnn *x) {
  enum { Block = 1, Scales, ZeroPoints, Least = 5, Most };
  if (partXnnUsesChosenScale(x->torch, x->op))
    return partXnnDequantizeAtRunTime(x);
  PartInts block;
  for (intptr_t i = 0; i <= ZeroPoints; ++i)
    PART_XNN_NEEDS(
        x,
        i == Block ? partConstantInts(partOperand(x->op, i), &block)
                   : partXnnIsConstant(x->torch, partOperand(x->op, i)) ||
                         (i == ZeroPoints && partIsNone(partOperand(x->op, i))),
        PartReasonArgument,
        "it is neither a weight's, nor are its scales chosen at run time");
  PartXnnTensor *result = partXnnCopyOf(x, partXnnOperand(x, 0)),
                *scales = partXnnOperand(x, Scales);
  PartXnnTensor *zeros = partIsNone(partOperand(x->op, ZeroPoints))
                             ? partXnnFilled(x, PartFloat32, scales->shape, 0)
                             : partXnnOperand(x, ZeroPoints);
  const int64_t *sizes = result->shape.items;
  int64_t count = partProduct(scales->shape.items, 0, scales->shape.count);
  if (PART_FAILED(x) ||
      !PART_XNN_NEEDS(
          x,
          result->dtype == PartInt8 && result->shape.count == 2 &&
              block.count == 2 && block.items[0] == 1 && block.items[1] > 0 &&
              sizes[1] % block.items[1] == 0 &&
              count == sizes[0] * sizes[1] / block.items[1] &&
              count == partProduct(zeros->shape.items, 0, zeros->shape.count),
          PartReasonArgument,
          "the weight is not an int8 matrix with groups along its rows"))
    return result;
  bool isSymmetric = partIsNone(partOperand(x->op, ZeroPoints));
  const float *givenScales = partXnnFloatsOf(x, scales),
              *givenZeros = isSymmetric ? NULL : partXnnFloatsOf(x, zeros);
  double *channelScales = PART_NEW(&x->arena, double, (size_t)count);
  int64_t *zeroPoints =
      PART_NEW(&x->arena, int64_t, isSymmetric ? 0 : (size_t)count);
  PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
  *quant = (PartQuantization){PartInt8, 1, .low = INT8_MIN, .high = INT8_MAX,
                              .channelScales = channelScales};
  partConstantInt(partOperand(x->op, Least), &quant->low);
  partConstantInt(partOperand(x->op, Most), &quant->high);
  for (int64_t i = 0; givenScales && i < count; ++i)
    channelScales[i] = givenScales[i];
  for (int64_t i = 0; givenZeros && i < count; ++i) {
    zeroPoints[i] = llrintf(givenZeros[i]);
    quant->channelZeroPoints =
        zeroPoints[i] ? zeroPoints : quant->channelZeroPoints;
  }
  result->quant = quant;
  result->groupSize = block.items[1] < sizes[1] ? block.items[1] : 0;
  result->dtype = partXnnResultDtype(x);
  return result;
}

const PartXnnRow partXnnQuantizationRows[] = {
    {PART_XNN_CHOOSERS, partXnnChooseScale, 0},
    {"quantized_decomposed.quantize_per_tensor.default "
     "quantized_decomposed.quantize_per_tensor.tensor "
     "quantized_decomposed.quantize_per_channel.default "
     "quantized_decomposed.quantize_per_token.default "
     "torchao.quantize_affine.default",
     quantize, 0},
    {"quantized_decomposed.dequantize_per_tensor.default "
     "quantized_decomposed.dequantize_per_tensor.tensor "
     "quantized_decomposed.dequantize_per_channel.default "
     "quantized_decomposed.dequantize_per_token.default",
     dequantize, 0},
    {"torchao.dequantize_affine.default", dequantizeAffine, 0},
    {0},
};
