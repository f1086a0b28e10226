// Reading an op's operands, and looking at the ops that follow it.
#include "Torch/Semantics/Quantized.h"
#include "Xnnpack/Rows/RunTimeScales.h"

#include <math.h>

enum { MostSteps = 8 };

static bool isWrappedNumber(MlirOperation op) {
  double number = 0;
  return partOpIs(op, "torch.prim.NumToTensor.Scalar") &&
         partConstantNumber(partOperand(op, 0), &number);
}

bool partXnnIsConstant(PartTorch *torch, MlirValue value) {
  for (int steps = 0; steps <= MostSteps; ++steps) {
    MlirOperation op = partDefiningOp(value);
    if (partOpIs(op, "torch.vtensor.literal") || isWrappedNumber(op))
      return true;
    // An expand is left to run time, as it would grow the file.
    if (!(partIsShapeOnly(torch, op) || partIsQuantizeOrDequantize(torch, op) ||
          partOpIsOneOf(
              torch, op,
              "torchao.dequantize_affine.default aten._to_copy.default")) ||
        partTypeOf(torch, value)->elements == PartDynamic ||
        partTypeOf(torch, value)->elements >
            partTypeOf(torch, partOperand(op, 0))->elements)
      return false;
    value = partOperand(op, 0);
  }
  return false;
}

void partXnnCheckType(PartXnn *x, MlirValue value) {
  const PartType *type = partTypeOf(x->torch, value);
  PART_XNN_NEEDS(x, partIsTensor(type), PartReasonArgument,
                 "a number that it takes is not a constant");
  PART_XNN_NEEDS(x, type->rank >= 0, PartReasonRank,
                 "a tensor's rank is not known");
  PART_XNN_NEEDS(x, type->rank <= PartXnnMaxRank, PartReasonRank,
                 "a tensor has rank %d, and XNNPACK allows at most %d",
                 type->rank, PartXnnMaxRank);
  for (int i = 0; i < type->rank; ++i)
    PART_XNN_NEEDS(x, type->sizes[i] && type->sizes[i] <= INT32_MAX,
                   PartReasonHardwareLimit,
                   "a tensor is empty, or has a size of 2^31 or more");
}

void partXnnDefine(PartXnn *x, MlirValue value, PartXnnTensor *tensor) {
  if (value.ptr)
    partPointerMapAt(&x->arena, &x->tensors, value.ptr)->pointer = tensor;
}

// NOLINTNEXTLINE(misc-no-recursion): a constant is at most MostSteps ops deep.
static PartXnnTensor *findTensor(PartXnn *x, MlirValue value) {
  const PartType *type = partTypeOf(x->torch, value);
  MlirOperation op = partDefiningOp(value);
  PartInts shape = partShapeOf(type);
  PartXnnTensor tensor = {type->dtype, shape,
                          .order = partXnnPlainOrder(shape.count)};
  double number = 0;
  if (partConstantNumber(isWrappedNumber(op) ? partOperand(op, 0) : value,
                         &number))
    return partXnnFilled(x, PartFloat64, shape, number);
  partXnnCheckType(x, value);
  if (PART_FAILED(x))
    return NULL;
  if (partOpIs(op, "torch.vtensor.literal")) {
    tensor.literal = partGetAttribute(op, "value");
    PART_XNN_NEEDS(x, partHasArithmetic(type->dtype), PartReasonDtype,
                   "a weight is %s", partDtypeInfo(type->dtype)->name);
    if (!partReadConstant(x->torch, &x->arena, value, &tensor.constant)) {
      PART_XNN_NEEDS(x, x->isTrial, PartReasonArgument,
                     "a weight has no values");
      return partXnnFilled(
          x, partHasArithmetic(type->dtype) ? type->dtype : PartFloat32, shape,
          0);
    }
  } else if (partXnnIsConstant(x->torch, value)) {
    x->lowerConstant(x, op);
    return partPointerMapGet(&x->tensors, value.ptr).pointer;
  } else {
    PART_XNN_NEEDS(
        x, !partXnnIsChosenScale(x->torch, value), PartReasonArgument,
        "XNNPACK keeps to itself the scales that it chooses at run time");
    // Only a trial meets a value that no op has defined.
    PART_XNN_NEEDS(x, type->dtype == PartFloat32 || type->dtype == PartFloat16,
                   PartReasonDtype,
                   "a tensor is %s, and XNNPACK computes in f32 and f16",
                   partDtypeInfo(type->dtype)->name);
    PART_XNN_NEEDS(x, x->isTrial, PartReasonBoundary,
                   "it reads a value that XNNPACK does not hold");
    tensor.value =
        partXnnAddValue(x, partXnnValueFor(type->dtype, NULL, shape));
  }
  return partXnnCopyOf(x, &tensor);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
PartXnnTensor *partXnnTensorOf(PartXnn *x, MlirValue value) {
  PartXnnTensor *tensor =
      value.ptr ? partPointerMapGet(&x->tensors, value.ptr).pointer : NULL;
  if (!tensor)
    partXnnDefine(x, value, tensor = findTensor(x, value));
  return tensor && !PART_FAILED(x)
             ? tensor
             : partXnnFilled(x, PartFloat32, (PartInts){0}, 0);
}

PartXnnTensor *partXnnOptional(PartXnn *x, const char *name) {
  MlirValue value = partArgument(x->torch, x->op, name);
  return partIsNone(value) ? NULL : partXnnTensorOf(x, value);
}

PartXnnTensor *partXnnWeight(PartXnn *x, const char *name) {
  MlirValue value = partArgument(x->torch, x->op, name);
  if (partIsNone(value))
    return NULL;
  PartXnnTensor *weight =
      partXnnIsConstant(x->torch, value) ? partXnnTensorOf(x, value) : NULL;
  return PART_XNN_NEEDS(x, weight && !weight->value, PartReasonArgument,
                        "`%s` is not a constant", name)
             ? weight
             : partXnnFilled(x, PartFloat32, (PartInts){0}, 0);
}

// Fusion

MlirOperation partXnnSoleUser(const PartXnn *x, MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  if (x->isTrial || !use.ptr || mlirOpOperandGetNextUse(use).ptr ||
      mlirOpOperandGetOperandNumber(use) ||
      partXnnMeetsFate(x, partDefiningOp(value), PartFateTestedForNan))
    return (MlirOperation){0};
  return mlirOpOperandGetOwner(use);
}

bool partXnnReadBounds(PartTorch *torch, MlirOperation op, double *outLow,
                       double *outHigh) {
  enum { Relu6Bound = 6 };
  if (!partOpHasTrait(torch, op, PartTraitClamps))
    return false;
  bool hasArguments = mlirOperationGetNumOperands(op) > 1;
  *outLow = hasArguments ? -INFINITY : 0;
  *outHigh =
      partOpIsOneOf(torch, op, "aten.relu6.default") ? Relu6Bound : INFINITY;
  return (partIsNone(partOperand(op, 1)) ||
          partConstantNumber(partOperand(op, 1), outLow)) &&
         (partIsNone(partOperand(op, 2)) ||
          partConstantNumber(partOperand(op, 2), outHigh)) &&
         *outLow < *outHigh;
}

const PartQuantization *partXnnActivationQuantization(PartXnn *x,
                                                      MlirOperation op) {
  if (!partIsQuantizeOrDequantize(x->torch, op) ||
      partArgument(x->torch, op, "axis").ptr)
    return NULL;
  PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
  bool isRead = !partReadQuantization(x->torch, &x->arena, op, &(PartInts){0},
                                      (PartConstantSource){0}, quant);
  return isRead && quant->dtype == PartInt8 && isnormal((float)quant->scale) &&
                 quant->scale > 0
             ? quant
             : NULL;
}

bool partXnnHaveOneScale(const PartQuantization *a, const PartQuantization *b) {
  return a && b && a->scale == b->scale && a->zeroPoint == b->zeroPoint;
}

// The integers that are left of those of `quantize` after a dq, a clamp and
// another q of the same scale, if that is all that happens to them.
static const PartQuantization *narrowedByClamp(PartXnn *x,
                                               MlirOperation quantize,
                                               const PartQuantization *quant) {
  MlirOperation dequantize = partXnnSoleUser(x, partResult(quantize, 0));
  double low = 0, high = 0;
  if (!partXnnHaveOneScale(quant, partXnnActivationQuantization(x, dequantize)))
    return quant;
  MlirOperation clamp = partXnnSoleUser(x, partResult(dequantize, 0));
  if (!partXnnReadBounds(x->torch, clamp, &low, &high) ||
      !partXnnHaveOneScale(quant,
                           partXnnActivationQuantization(
                               x, partXnnSoleUser(x, partResult(clamp, 0)))))
    return quant;
  PartQuantization *narrowed = PART_NEW(&x->arena, PartQuantization, 1);
  *narrowed = *quant;
  narrowed->low = partQuantizeNumber(quant, low);
  narrowed->high = partQuantizeNumber(quant, high);
  return narrowed->low < narrowed->high ? narrowed : quant;
}

PartXnnTail partXnnTailOf(PartXnn *x, MlirValue value, bool clamps,
                          bool quantizes) {
  PartXnnTail tail = {
      {partTypeOf(x->torch, value)->dtype, .low = -INFINITY, .high = INFINITY},
      value};
  PartXnnOutput *output = &tail.output;
  MlirOperation user = partXnnSoleUser(x, value);
  double low = 0, high = 0;
  if (clamps && partXnnReadBounds(x->torch, user, &low, &high)) {
    *output = (PartXnnOutput){output->dtype, NULL, true, low, high};
    tail.last = partResult(user, 0);
    user = partXnnSoleUser(x, tail.last);
  }
  for (int steps = 0; steps < MostSteps && partIsShapeOnly(x->torch, user);
       ++steps)
    user = partXnnSoleUser(x, partResult(user, 0));
  const PartQuantization *quant = quantizes && partIsQuantize(x->torch, user)
                                      ? partXnnActivationQuantization(x, user)
                                      : NULL;
  if (!quant)
    return tail;
  if (clamps)
    quant = narrowedByClamp(x, user, quant);
  low = fmax(output->low, partDequantizeNumber(quant, quant->low));
  high = fmin(output->high, partDequantizeNumber(quant, quant->high));
  bool isNarrow = quant->low > INT8_MIN || quant->high < INT8_MAX;
  if (partQuantizeNumber(quant, low) < partQuantizeNumber(quant, high) &&
      (clamps || !isNarrow))
    *output = (PartXnnOutput){output->dtype, quant, clamps, low, high};
  return tail;
}

PartXnnTensor *partXnnFinish(PartXnn *x, const PartXnnTail *tail,
                             PartXnnTensor *tensor) {
  const PartType *type = partTypeOf(x->torch, tail->last);
  PartInts shape = partShapeOf(type);
  if (type->dtype == PartFloat16 && tensor->dtype == PartFloat32)
    tensor = partXnnAsFloat(x, tensor, PartFloat16);
  if (PART_XNN_NEEDS(x, partSameShape(&shape, &tensor->shape),
                     type->elements == PartDynamic ? PartReasonDynamicShape
                                                   : PartReasonArgument,
                     "its result's type is not the one that its operands give"))
    partXnnDefine(x, tail->last, tensor);
  return NULL;
}
