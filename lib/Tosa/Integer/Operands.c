#include "Tosa/Integer/Operands.h"

#include <math.h>

const PartQuantization *partUnitTarget(PartUnitLowering *u) {
  u->dependsOnTarget = true;
  return &u->target;
}

// A float constant as int32, in steps much finer than any result's.
static PartQuantized fromConstant(PartTensor *constant) {
  enum { Bits = 27 };
  PartLowering *l = constant->lowering;
  double largest = 0;
  int64_t count = partTosaIsSplat(constant) ? 1 : partTosaElements(constant);
  for (int64_t i = 0; i < count; ++i) {
    double size = fabs(partTosaNumberAt(constant, i));
    if (!isfinite((float)size))
      partTosaRefuse(l, PartReasonArgument,
                     "a constant is %g, which no integer stands for", size);
    largest = fmax(largest, size);
  }
  PartQuantization quant =
      partPlainQuantization(PartInt32, fmax(largest, 0x1p-90));
  if (count > 1)
    quant.scale = ldexp(1, ilogb(quant.scale) + 1 - Bits);
  quant.high = count > 1 ? 1 << Bits : 1;
  quant.low = -quant.high;
  return (PartQuantized){partQuantizeConstant(constant, &quant), quant};
}

PartQuantized partUnitValue(PartUnitLowering *u, MlirValue value) {
  PartLowering *l = u->lowering;
  const PartQuantized *known =
      value.ptr ? partPointerMapGet(&u->inputs, value.ptr).constant : NULL;
  if (known)
    return *known;
  // Whether a bias fits depends on its values.
  PartTensor *tensor = partReadWithValues(l, value, 0);
  if (partTosaIsConstant(tensor) && !PART_FAILED(l))
    return fromConstant(tensor);
  if (partIsFloat(tensor->dtype) || tensor->dtype == PartInt64)
    tensor =
        partTosaRefuse(l, PartReasonDtype,
                       "an input is %s, and neither constant nor from a dq",
                       partDtypeInfo(tensor->dtype)->name);
  if (tensor->dtype == PartBool || tensor->dtype == PartUInt8)
    tensor =
        partTosaCast(tensor, tensor->dtype == PartBool ? PartInt8 : PartInt16);
  return (PartQuantized){
      tensor,
      partPlainQuantization(PART_FAILED(l) ? PartInt8 : tensor->dtype, 1)};
}

void partNeedActivation(PartLowering *l, const PartQuantization *quant) {
  if (quant->channelScales)
    partTosaRefuse(
        l, PartReasonArgument,
        "a tensor has a scale for each channel, which only the weight "
        "of a convolution or a linear may have");
  if (quant->dtype != PartInt8 && quant->dtype != PartInt16)
    partTosaRefuse(l, PartReasonDtype,
                   "a quantized tensor is %s, and must have 8 or 16 bits",
                   partDtypeInfo(quant->dtype)->name);
}

PartQuantized partUnitActivation(PartUnitLowering *u, int position) {
  PartQuantized value = partUnitValue(u, partOperand(u->unit->op, position));
  partNeedActivation(u->lowering, &value.quant);
  return value;
}

void partBoundByActivation(PartLowering *l, MlirOperation op,
                           PartQuantization *quant) {
  double bounds[] = {-INFINITY, INFINITY};
  if (partOpIsOneOf(l->torch, op, "aten.relu.default aten.relu6.default"))
    bounds[0] = 0;
  if (partOpIsOneOf(l->torch, op, "aten.relu6.default"))
    bounds[1] = 6;
  for (int i = 0; i < 2; ++i)
    if (!partIsNone(partOperand(op, i + 1)) &&
        (!partConstantNumber(partOperand(op, i + 1), &bounds[i]) ||
         isnan(bounds[i])))
      partTosaRefuse(l, PartReasonArgument,
                     "a bound of %s is not a constant number",
                     partOpInfo(l->torch, op)->name);
  int64_t low = partQuantizeNumber(quant, fmin(bounds[0], bounds[1]));
  quant->high = partQuantizeNumber(quant, bounds[1]);
  quant->low = low;
}
