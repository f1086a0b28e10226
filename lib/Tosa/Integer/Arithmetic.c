// Sums, products, comparisons and choices, worked out in int32.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Families.h"
#include "Tosa/Ops/Formula.h"

static PartQuantized operand(PartUnitLowering *u, int position) {
  PartQuantized value = partUnitValue(u, partOperand(u->unit->op, position));
  if (!partTosaIsConstant(value.data))
    partNeedActivation(u->lowering, &value.quant);
  return value;
}

PartTensor *partMultiplyAndShift(PartTensor *a, PartTensor *b, int shift) {
  PartTosaOp op = {"tosa.mul", .operands = {partTosaZeroPoint(
                                   a->lowering, PartInt8, shift)}};
  return partTosaElementwise(&op, PartInt32, 2, (PartTensor *[]){a, b});
}

PartQuantized partInt32WithReach(PartTensor *data, double scale, double reach) {
  if (reach > INT32_MAX)
    partTosaRefuse(data->lowering, PartReasonHardwareLimit,
                   "an integer could reach %.3g, and TOSA computes in 32 bits",
                   reach);
  PartQuantization quant = partPlainQuantization(PartInt32, scale);
  quant.high = (int64_t)fmin(reach, INT32_MAX);
  quant.low = -quant.high;
  return (PartQuantized){data, quant};
}

PartQuantized partAddQuantized(PartQuantized a, PartQuantized b,
                               double factorOfA, double factorOfB) {
  // A factor of zero would leave no scale.
  a.quant.scale *= fmax(fabs(factorOfA), 0x1p-200);
  b.quant.scale *= fmax(fabs(factorOfB), 0x1p-200);
  if (!isfinite((float)factorOfA) || !isfinite((float)factorOfB))
    partTosaRefuse(a.data->lowering, PartReasonArgument,
                   "a factor is not finite");
  partAlign(&a, &b);
  PartTensor *sum = NULL;
  if (factorOfA >= 0)
    sum = factorOfB >= 0 ? add(a.data, b.data) : subtract(a.data, b.data);
  else
    sum = factorOfB >= 0 ? subtract(b.data, a.data)
                         : partTosaNegate(add(a.data, b.data));
  return partInt32WithReach(sum, a.quant.scale,
                            partReach(&a.quant) + partReach(&b.quant));
}

static PartQuantized lowerAdd(PartUnitLowering *u) {
  double alpha = partGivenNumber(&u->lowering->call, "alpha", 1);
  PartQuantized a = operand(u, 0), b = operand(u, 1);
  const char *kind = u->row->detail;
  PartQuantized sum =
      strcmp(kind, "rsub") == 0
          ? partAddQuantized(a, b, -alpha, 1)
          : partAddQuantized(a, b, 1,
                             strcmp(kind, "sub") == 0 ? -alpha : alpha);
  if (u->target.scale > 0 && sum.quant.scale > u->target.scale)
    partTosaRefuse(
        u->lowering, PartReasonHardwareLimit,
        "its result has finer steps than an int32 sum of its operands can; "
        "give the result a wider range");
  return sum;
}

static PartQuantized lowerMul(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized a = operand(u, 0), b = operand(u, 1);
  if (partTosaIsSplat(a.data)) {
    PartQuantized constant = a;
    a = b;
    b = constant;
  }
  if (a.quant.channelScales || b.quant.channelScales)
    partNeedActivation(l, a.quant.channelScales ? &a.quant : &b.quant);
  // A positive number only changes the scale.
  if (!PART_FAILED(l) && partTosaIsSplat(b.data) && partRealAt(&b, 0) > 0) {
    a.quant.scale *= partRealAt(&b, 0);
    a.data = partTosaExpand(a.data, partStaticShape(l, partResult(l->op, 0)));
    return a;
  }
  a = partWiden(a, a.quant.scale);
  b = partWiden(b, b.quant.scale);
  return partInt32WithReach(multiply(a.data, b.data),
                            a.quant.scale * b.quant.scale,
                            partReach(&a.quant) * partReach(&b.quant));
}

// With 8 bits a table is exact, and is one op.
static PartQuantized lowerSign(PartUnitLowering *u) {
  PartQuantized x = partUnitActivation(u, 0);
  if (x.quant.dtype == PartInt8 && u->target.dtype == PartInt8)
    return partLowerByTable(u);
  x = partWiden(x, x.quant.scale);
  x.data = u->row->detail ? absolute(x.data) : partTosaNegate(x.data);
  return x;
}

static PartQuantized lowerClamp(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantization own = *partUnitTarget(u);
  partBoundByActivation(l, l->op, &own);
  return partRequantize(partUnitActivation(u, 0), &own);
}

static PartQuantized extreme(const char *name, PartQuantized a,
                             PartQuantized b) {
  partAlign(&a, &b);
  return partInt32WithReach(partTosaBinary(name, a.data, b.data), a.quant.scale,
                            fmax(partReach(&a.quant), partReach(&b.quant)));
}

static PartQuantized lowerExtreme(PartUnitLowering *u) {
  PartQuantized a = operand(u, 0);
  return extreme(u->row->detail, a, operand(u, 1));
}

static PartQuantized lowerClampTensor(PartUnitLowering *u) {
  PartQuantized x = operand(u, 0);
  if (partGiven(&u->lowering->call, "min").ptr)
    x = extreme("tosa.maximum", x, operand(u, 1));
  if (partGiven(&u->lowering->call, "max").ptr)
    x = extreme("tosa.minimum", x, operand(u, 2));
  return x;
}

// The first integer of `quant` that stands for more than `number`, or for at
// least as much.
static double threshold(const PartQuantization *quant, float number,
                        bool mayEqual) {
  int64_t low = (int64_t)partLowest(quant->dtype),
          high = (int64_t)partHighest(quant->dtype) + 1;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    float real = partDequantizeNumber(quant, middle);
    if (real > number || (mayEqual && real == number))
      high = middle;
    else
      low = middle + 1;
  }
  return (double)(low - quant->zeroPoint);
}

static PartTensor *compareWithNumber(PartQuantized x, float number,
                                     MlirStringRef relation) {
  PartTensor *steps = partWiden(x, x.quant.scale).data;
  PartTensor *equal = like(steps, threshold(&x.quant, number, true));
  PartTensor *above = like(steps, threshold(&x.quant, number, false));
  if (partIsOneOf(relation, "ge gt"))
    return isAtLeast(steps, partEquals(relation, "ge") ? equal : above);
  if (partIsOneOf(relation, "lt le"))
    return isGreater(partEquals(relation, "lt") ? equal : above, steps);
  // If no integer stands for the number, one that never occurs will do.
  bool occurs = partTosaNumberAt(equal, 0) < partTosaNumberAt(above, 0);
  return isEqual(steps, occurs ? equal : like(steps, INT32_MAX));
}

static PartTensor *compareTensors(PartQuantized a, PartQuantized b,
                                  MlirStringRef relation) {
  partAlign(&a, &b);
  bool swaps = partIsOneOf(relation, "lt le");
  return partTosaBinary(partIsOneOf(relation, "eq ne")   ? "tosa.equal"
                        : partIsOneOf(relation, "gt lt") ? "tosa.greater"
                                                         : "tosa.greater_equal",
                        swaps ? b.data : a.data, swaps ? a.data : b.data);
}

static PartQuantized lowerCompare(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  MlirStringRef relation = partRef(u->row->detail);
  PartQuantized x = partUnitActivation(u, 0);
  double number = NAN;
  partConstantNumber(partOperand(l->op, 1), &number);
  if (PART_FAILED(l))
    return x;
  x.data = isnan(number) ? compareTensors(x, operand(u, 1), relation)
                         : compareWithNumber(x, (float)number, relation);
  if (partEquals(relation, "ne"))
    x.data = isNot(x.data);
  return x;
}

// An infinite number, as in a mask, saturates.
static PartTensor *onTarget(PartUnitLowering *u, const char *name) {
  PartLowering *l = u->lowering;
  const PartQuantization *target = partUnitTarget(u);
  MlirValue value = partGiven(&l->call, name);
  double number = 0;
  if (partConstantNumber(value, &number))
    return partTosaScalar(l, target->dtype,
                          (double)partQuantizeNumber(target, number));
  return partRequantize(partUnitValue(u, value), target).data;
}

static PartQuantized lowerWhere(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  bool fills = partGiven(&l->call, "mask").ptr;
  PartTensor *condition = partTosaArgument(l, fills ? "mask" : "condition");
  PartTensor *chosen = onTarget(u, fills ? "value" : "self");
  PartTensor *other = onTarget(u, fills ? "self" : "other");
  return (PartQuantized){partTosaSelect(condition, chosen, other), u->target};
}

PartQuantized partSumQuantized(PartQuantized x, uint64_t axes) {
  double reach = partReach(&x.quant);
  for (int axis = 0; axis < x.data->rank; ++axis) {
    if (!(axes >> axis & 1))
      continue;
    reach *= (double)x.data->sizes[axis];
    x.data = partTosaReduce("tosa.reduce_sum", x.data, axis);
  }
  return partInt32WithReach(x.data, x.quant.scale, reach);
}

// With an integer `dtype`, PyTorch truncates each term first.
static PartQuantized readTerms(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  if (!partIsFloat(partTypeOf(l->torch, partResult(l->op, 0))->dtype))
    partTosaRefuse(l, PartReasonDtype, "it sums quantized values as integers");
  return partUnitActivation(u, 0);
}

static PartQuantized lowerSum(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = readTerms(u);
  PartQuantized sum =
      partSumQuantized(partWiden(x, x.quant.scale), partTosaReadAxes(x.data));
  if (u->row->detail)
    sum.quant.scale *=
        (double)partTosaElements(sum.data) / (double)partTosaElements(x.data);
  sum.data =
      partTosaReshape(sum.data, partStaticShape(l, partResult(l->op, 0)));
  return sum;
}

// Each round adds what lies twice as far back.
static PartQuantized lowerCumulativeSum(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = readTerms(u);
  int axis = partGivenDim(&l->call, "dim", x.data->rank);
  int64_t size = x.data->rank ? x.data->sizes[axis] : 1;
  x = partWiden(x, x.quant.scale);
  for (int64_t back = 1; back < size && !PART_FAILED(l); back *= 2)
    x.data = add(x.data,
                 partTosaPadAxis(x.data, axis, back, -back, like(x.data, 0)));
  return partInt32WithReach(x.data, x.quant.scale,
                            partReach(&x.quant) * (double)size);
}

#define WITH_SCALAR(name) name ".Tensor " name ".Scalar"

const PartIntegerRow partIntegerArithmeticRows[] = {
    {WITH_SCALAR("add"), lowerAdd, "add"},
    {WITH_SCALAR("sub"), lowerAdd, "sub"},
    {WITH_SCALAR("rsub"), lowerAdd, "rsub"},
    {WITH_SCALAR("mul"), lowerMul, NULL},
    {"neg", lowerSign, NULL},
    {"abs", lowerSign, "absolute"},
    {"relu relu6 hardtanh clamp", lowerClamp, NULL},
    {"clamp.Tensor", lowerClampTensor, NULL},
    {"maximum", lowerExtreme, "tosa.maximum"},
    {"minimum", lowerExtreme, "tosa.minimum"},
    {WITH_SCALAR("eq"), lowerCompare, "eq"},
    {WITH_SCALAR("ne"), lowerCompare, "ne"},
    {WITH_SCALAR("gt"), lowerCompare, "gt"},
    {WITH_SCALAR("ge"), lowerCompare, "ge"},
    {WITH_SCALAR("lt"), lowerCompare, "lt"},
    {WITH_SCALAR("le"), lowerCompare, "le"},
    {"where.self where.ScalarSelf where.ScalarOther where.Scalar " WITH_SCALAR(
         "masked_fill"),
     lowerWhere, NULL},
    {"sum sum.dim_IntList", lowerSum, NULL},
    {"mean mean.dim", lowerSum, "mean"},
    {"cumsum", lowerCumulativeSum, NULL},
    {0},
};
