// Clamps, activation functions and softmax.
#include "Tosa/Ops/Formula.h"

// Bounds that cross give the upper one, as in PyTorch.
static PartTensor *clampTo(PartTensor *x, double low, double high) {
  PartDtype dtype = x->dtype;
  if (isnan(low) || isnan(high))
    return plus(x, NAN);
  high = fmax(fmin(high, partHighest(dtype)), partLowest(dtype));
  low = fmin(fmax(low, partLowest(dtype)), high);
  if (partIsFloat(dtype) || dtype == PartInt8)
    return partTosaClamp(x, low, high);
  x = partTosaCast(x, widened(dtype));
  x = low > partLowest(dtype) ? larger(x, like(x, low)) : x;
  return high < partHighest(dtype) ? smaller(x, like(x, high)) : x;
}

static PartTensor *ownInput(PartLowering *l) {
  return partTosaCast(partTosaInput(l, 0), partTosaResultDtype(l));
}

static PartTensor *lowerRelu(PartLowering *l) {
  return clampTo(ownInput(l), 0, l->row->detail ? 6 : INFINITY);
}

static PartTensor *lowerHardTanh(PartLowering *l) {
  return clampTo(ownInput(l), partGivenNumber(&l->call, "min_val", -1),
                 partGivenNumber(&l->call, "max_val", 1));
}

static PartTensor *lowerClampTensor(PartLowering *l) {
  PartDtype dtype = partTosaResultDtype(l), wide = computable(dtype);
  PartTensor *x = inputAs(l, 0, wide);
  for (int isUpper = 0; isUpper < 2; ++isUpper) {
    const char *name = isUpper ? "max" : "min";
    if (partGiven(&l->call, name).ptr)
      x = (isUpper ? smaller : larger)(
          x,
          partTosaCast(partTosaCast(partTosaArgument(l, name), dtype), wide));
  }
  return x;
}

static bool isConstantOrAbsent(PartLowering *l, const char *name) {
  const PartTensor *bound = partTosaFind(l, partGiven(&l->call, name));
  return !partGiven(&l->call, name).ptr || (bound && partTosaIsConstant(bound));
}

static PartTensor *lowerClamp(PartLowering *l) {
  // A double does not hold every int64.
  if (partTosaResultDtype(l) == PartInt64 || !isConstantOrAbsent(l, "min") ||
      !isConstantOrAbsent(l, "max"))
    return lowerClampTensor(l);
  return clampTo(ownInput(l), partGivenNumber(&l->call, "min", -INFINITY),
                 partGivenNumber(&l->call, "max", INFINITY));
}

static PartTensor *ifPositive(PartTensor *x, PartTensor *then,
                              PartTensor *otherwise) {
  return partTosaSelect(isGreater(x, like(x, 0)), then, otherwise);
}

static PartTensor *lowerLeakyRelu(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  return ifPositive(
      x, x, times(x, partGivenNumber(&l->call, "negative_slope", 0.01)));
}

static PartTensor *lowerElu(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  PartTensor *below =
      partTosaExpm1(times(x, partGivenNumber(&l->call, "input_scale", 1)));
  below = times(below, partGivenNumber(&l->call, "alpha", 1));
  return times(ifPositive(x, x, below), partGivenNumber(&l->call, "scale", 1));
}

static PartTensor *lowerGelu(PartLowering *l) {
  PartTensor *x = wideInput(l, 0), *curve = NULL;
  if (partEquals(partGivenString(&l->call, "approximate"), "tanh")) {
    PartTensor *cubic = multiply(x, plus(times(multiply(x, x), 0.044715), 1));
    curve = partTosaUnary("tosa.tanh", times(cubic, sqrt(M_2_PI)));
  } else {
    curve = partTosaUnary("tosa.erf", times(x, M_SQRT1_2));
  }
  return multiply(x, times(plus(curve, 1), 0.5));
}

static PartTensor *lowerHardSigmoid(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  PartTensor *gate = times(partTosaClamp(plus(x, 3), 0, 6), 1.0 / 6);
  return l->row->detail ? multiply(x, gate) : gate;
}

static PartTensor *lowerSoftmax(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  uint64_t axes = (uint64_t)1 << partGivenDim(&l->call, "dim", x->rank);
  PartTensor *most = partTosaReduceAll("tosa.reduce_max", x, axes);
  PartTensor *shifted = subtract(x, most), *powers = exponential(shifted);
  PartTensor *sum = partTosaReduceAll("tosa.reduce_sum", powers, axes);
  if (strcmp(l->row->detail, "log") == 0)
    return subtract(shifted, logarithm(sum));
  PartTensor *result = divide(powers, sum);
  if (strcmp(l->row->detail, "safe") != 0)
    return result;
  PartTensor *isMasked = partTosaReduceAll(
      "tosa.reduce_all", isEqual(x, like(x, -INFINITY)), axes);
  return partTosaSelect(isMasked, like(x, 0), result);
}

const PartTosaRow partActivationRows[] = {
    {"relu", Pointwise, .lower = lowerRelu},
    {"relu6", Pointwise, lowerRelu, .detail = "6"},
    {"hardtanh", Pointwise, .lower = lowerHardTanh},
    {"clamp clamp_min clamp_max", Pointwise | PartRowNarrows,
     .lower = lowerClamp},
    {"clamp.Tensor clamp_min.Tensor clamp_max.Tensor",
     Pointwise | PartRowNarrows, .lower = lowerClampTensor},
    {"leaky_relu", PointwiseFloat, .lower = lowerLeakyRelu},
    {"elu", PointwiseFloat, .lower = lowerElu},
    {"gelu", PointwiseFloat, .lower = lowerGelu},
    {"hardsigmoid", PointwiseFloat, .lower = lowerHardSigmoid},
    {"hardswish", PointwiseFloat, lowerHardSigmoid, .detail = "swish"},
    {"silu prelu celu selu softplus mish log_sigmoid", .flags = PointwiseFloat},
    {"glu", .flags = PartRowFloat},
    {"logit", PointwiseFloat, .condition = "`eps` of at most 0.5"},
    {"_softmax softmax.int", PointwiseFloat, lowerSoftmax, .detail = ""},
    {"_log_softmax log_softmax.int", PointwiseFloat, lowerSoftmax,
     .detail = "log"},
    {"_safe_softmax", PointwiseFloat, lowerSoftmax, .detail = "safe"},
    {0},
};
