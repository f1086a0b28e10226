// Sums, products, comparisons and choices, worked out in int32.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Formula.h"

static PartQuantized operand(PartBracket *bracket, int position) {
  PartQuantized value =
      partBracketValue(bracket, partOperand(bracket->unit->op, position));
  if (!partTosaIsConstant(value.data))
    partNeedActivation(bracket->lowering, &value.grid);
  return value;
}

PartQuantized partInt32WithReach(PartTensor *data, double scale, double reach) {
  if (reach > INT32_MAX)
    partTosaRefuse(data->lowering, PartReasonHardwareLimit,
                   "an integer could reach %.3g, and TOSA computes in 32 bits",
                   reach);
  PartGrid grid = partPlainGrid(PartInt32, scale);
  grid.high = (int64_t)fmin(reach, INT32_MAX);
  grid.low = -grid.high;
  return (PartQuantized){data, grid};
}

PartQuantized partAddQuantized(PartQuantized a, PartQuantized b,
                               double factorOfA, double factorOfB) {
  // A factor of zero would leave no scale.
  a.grid.scale *= fmax(fabs(factorOfA), 0x1p-200);
  b.grid.scale *= fmax(fabs(factorOfB), 0x1p-200);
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
  return partInt32WithReach(sum, a.grid.scale,
                            partReach(&a.grid) + partReach(&b.grid));
}

static PartQuantized lowerAdd(PartBracket *bracket) {
  double alpha = partTosaNumber(bracket->lowering, "alpha", 1);
  PartQuantized a = operand(bracket, 0), b = operand(bracket, 1);
  const char *kind = bracket->row->detail;
  if (strcmp(kind, "rsub") == 0)
    return partAddQuantized(a, b, -alpha, 1);
  return partAddQuantized(a, b, 1, strcmp(kind, "sub") == 0 ? -alpha : alpha);
}

static PartQuantized lowerMul(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  PartQuantized a = operand(bracket, 0), b = operand(bracket, 1);
  if (partTosaIsSplat(a.data)) {
    PartQuantized constant = a;
    a = b;
    b = constant;
  }
  if (a.grid.channelScales || b.grid.channelScales)
    partNeedActivation(l, a.grid.channelScales ? &a.grid : &b.grid);
  // A positive number only changes the scale.
  if (!partTosaFailed(l) && partTosaIsSplat(b.data) && partRealAt(&b, 0) > 0) {
    a.grid.scale *= partRealAt(&b, 0);
    a.data = partTosaExpand(a.data, partStaticShape(l, partResult(l->op, 0)));
    return a;
  }
  a = partWiden(a, a.grid.scale);
  b = partWiden(b, b.grid.scale);
  return partInt32WithReach(multiply(a.data, b.data),
                            a.grid.scale * b.grid.scale,
                            partReach(&a.grid) * partReach(&b.grid));
}

// With 8 bits a table is exact, and is one op.
static PartQuantized lowerSign(PartBracket *bracket) {
  PartQuantized x = partBracketActivation(bracket, 0);
  if (x.grid.dtype == PartInt8 && bracket->target.dtype == PartInt8)
    return partLowerByTable(bracket);
  x = partWiden(x, x.grid.scale);
  x.data = bracket->row->detail ? absolute(x.data) : partTosaNegate(x.data);
  return x;
}

static PartQuantized lowerClamp(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  PartGrid own = *partBracketTarget(bracket);
  partBoundByActivation(l, l->op, &own);
  return partRequantize(partBracketActivation(bracket, 0), &own);
}

static PartQuantized extreme(const char *name, PartQuantized a,
                             PartQuantized b) {
  partAlign(&a, &b);
  return partInt32WithReach(partTosaBinary(name, a.data, b.data), a.grid.scale,
                            fmax(partReach(&a.grid), partReach(&b.grid)));
}

static PartQuantized lowerExtreme(PartBracket *bracket) {
  PartQuantized a = operand(bracket, 0);
  return extreme(bracket->row->detail, a, operand(bracket, 1));
}

static PartQuantized lowerClampTensor(PartBracket *bracket) {
  PartQuantized x = operand(bracket, 0);
  if (partTosaIsGiven(bracket->lowering, "min"))
    x = extreme("tosa.maximum", x, operand(bracket, 1));
  if (partTosaIsGiven(bracket->lowering, "max"))
    x = extreme("tosa.minimum", x, operand(bracket, 2));
  return x;
}

// The first integer of `grid` that stands for more than `number`, or for at
// least as much.
static double threshold(const PartGrid *grid, float number, bool mayEqual) {
  int64_t low = (int64_t)partLowest(grid->dtype),
          high = (int64_t)partHighest(grid->dtype) + 1;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    float real = partDequantizeNumber(grid, middle);
    if (real > number || (mayEqual && real == number))
      high = middle;
    else
      low = middle + 1;
  }
  return (double)(low - grid->zeroPoint);
}

static PartTensor *compareWithNumber(PartQuantized x, float number,
                                     MlirStringRef relation) {
  PartTensor *steps = partWiden(x, x.grid.scale).data;
  PartTensor *equal = like(steps, threshold(&x.grid, number, true));
  PartTensor *above = like(steps, threshold(&x.grid, number, false));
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

static PartQuantized lowerCompare(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  MlirStringRef relation = partRef(bracket->row->detail);
  PartQuantized x = partBracketActivation(bracket, 0);
  double number = NAN;
  partConstantNumber(partOperand(l->op, 1), &number);
  if (partTosaFailed(l))
    return x;
  x.data = isnan(number) ? compareTensors(x, operand(bracket, 1), relation)
                         : compareWithNumber(x, (float)number, relation);
  if (partEquals(relation, "ne"))
    x.data = isNot(x.data);
  return x;
}

// An infinite number, as in a mask, saturates.
static PartTensor *onTarget(PartBracket *bracket, const char *name) {
  PartLowering *l = bracket->lowering;
  const PartGrid *target = partBracketTarget(bracket);
  MlirValue value = partTosaNamed(l, name);
  double number = 0;
  if (partConstantNumber(value, &number))
    return partTosaScalar(l, target->dtype,
                          (double)partQuantizeNumber(target, number));
  return partRequantize(partBracketValue(bracket, value), target).data;
}

static PartQuantized lowerWhere(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  bool fills = partTosaNamed(l, "mask").ptr;
  PartTensor *condition = partTosaArgument(l, fills ? "mask" : "condition");
  PartTensor *chosen = onTarget(bracket, fills ? "value" : "self");
  PartTensor *other = onTarget(bracket, fills ? "self" : "other");
  return (PartQuantized){partTosaSelect(condition, chosen, other),
                         bracket->target};
}

PartQuantized partSumQuantized(PartQuantized x, uint64_t axes) {
  double reach = partReach(&x.grid);
  for (int axis = 0; axis < x.data->rank; ++axis) {
    if (!(axes >> axis & 1))
      continue;
    reach *= (double)x.data->sizes[axis];
    x.data = partTosaReduce("tosa.reduce_sum", x.data, axis);
  }
  return partInt32WithReach(x.data, x.grid.scale, reach);
}

static PartQuantized lowerSum(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  PartQuantized x = partBracketActivation(bracket, 0);
  PartInts dims = partTosaInts(l, "dim");
  uint64_t axes = dims.count ? 0 : UINT64_MAX;
  for (int i = 0; i < dims.count; ++i)
    axes |= (uint64_t)1 << partTosaAxis(l, dims.items[i], x.data->rank);
  PartQuantized sum = partSumQuantized(partWiden(x, x.grid.scale), axes);
  if (bracket->row->detail)
    sum.grid.scale *=
        (double)partTosaElements(sum.data) / (double)partTosaElements(x.data);
  sum.data =
      partTosaReshape(sum.data, partStaticShape(l, partResult(l->op, 0)));
  return sum;
}

// Each round adds what lies twice as far back.
static PartQuantized lowerCumulativeSum(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  PartQuantized x = partBracketActivation(bracket, 0);
  int axis = partTosaAxis(l, partTosaInt(l, "dim", 0), x.data->rank);
  int64_t size = x.data->rank ? x.data->sizes[axis] : 1;
  x = partWiden(x, x.grid.scale);
  for (int64_t back = 1; back < size && !partTosaFailed(l); back *= 2)
    x.data = add(x.data,
                 partTosaPadAxis(x.data, axis, back, -back, like(x.data, 0)));
  return partInt32WithReach(x.data, x.grid.scale,
                            partReach(&x.grid) * (double)size);
}

#define BOTH(name) "aten." name ".Tensor aten." name ".Scalar"

const PartIntegerRow partIntegerArithmeticRows[] = {
    {BOTH("add"), lowerAdd, "add"},
    {BOTH("sub"), lowerAdd, "sub"},
    {BOTH("rsub"), lowerAdd, "rsub"},
    {BOTH("mul"), lowerMul, NULL},
    {"aten.neg.default", lowerSign, NULL},
    {"aten.abs.default", lowerSign, "absolute"},
    {"aten.relu.default aten.relu6.default aten.hardtanh.default "
     "aten.clamp.default",
     lowerClamp, NULL},
    {"aten.clamp.Tensor", lowerClampTensor, NULL},
    {"aten.maximum.default", lowerExtreme, "tosa.maximum"},
    {"aten.minimum.default", lowerExtreme, "tosa.minimum"},
    {BOTH("eq"), lowerCompare, "eq"},
    {BOTH("ne"), lowerCompare, "ne"},
    {BOTH("gt"), lowerCompare, "gt"},
    {BOTH("ge"), lowerCompare, "ge"},
    {BOTH("lt"), lowerCompare, "lt"},
    {BOTH("le"), lowerCompare, "le"},
    {"aten.where.self aten.where.ScalarSelf aten.where.ScalarOther "
     "aten.where.Scalar " BOTH("masked_fill"),
     lowerWhere, NULL},
    {"aten.sum.default aten.sum.dim_IntList", lowerSum, NULL},
    {"aten.mean.default aten.mean.dim", lowerSum, "mean"},
    {"aten.cumsum.default", lowerCumulativeSum, NULL},
    {0},
};
