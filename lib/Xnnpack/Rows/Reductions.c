// Reductions, softmax and norms.
#include "Xnnpack/Rows/Means.h"

#include <float.h>
#include <math.h>

enum { Mean, Sum, Maximum, Minimum };

static bool isStatic(const PartXnnTensor *self, PartDims dims) {
  for (int dim = 0; dim < self->shape.count; ++dim)
    if ((dims & partDimBit(dim)) && self->shape.items[dim] == PartDynamic)
      return false;
  return true;
}

static PartXnnTensor *reduction(PartXnn *x) {
  int kind = x->detail;
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartDtype dtype = partXnnResultDtype(x);
  PART_XNN_NEEDS(x, self->shape.count, PartReasonRank,
                 "it reduces a tensor of rank 0");
  PartDims dims = partGivenDims(&x->call, "dim", self->shape.count);
  if (PART_FAILED(x))
    return self;
  PartXnnTail tail = partXnnTailOf(x, partResult(x->op, 0), false,
                                   kind == Mean && self->value && self->quant);
  PartXnnTensor *result = NULL;
  if (tail.output.quant) {
    result = partXnnReduce(x, PartXnnGlobalAvgPool, self, dims, tail.output);
  } else if (kind >= Maximum) {
    self = partXnnAsFloat(x, self, partXnnSumDtype(x, dtype));
    result = partXnnReduce(
        x, PartXnnMaxPool,
        kind == Minimum ? partXnnUnary(x, PartXnnNegate, self) : self, dims,
        (PartXnnOutput){.dtype = self->dtype});
    result = kind == Minimum ? partXnnUnary(x, PartXnnNegate, result) : result;
  } else {
    self = partXnnAsFloat(x, self, PartFloat32);
    // Rewrites since the trial may have added an op that rounds.
    bool isExact =
        kind == Sum || (partXnnMeetsFate(x, x->op, PartFateRounded) &&
                        (x->isTrial || isStatic(self, dims)));
    if (!isExact && partXnnFuseMeanAndEpsilon(x, self, dims))
      return NULL;
    result =
        partXnnAsFloat(x,
                       isExact ? partXnnExactSum(x, self, dims, kind == Mean)
                               : partXnnMean(x, self, dims),
                       dtype);
  }
  PartInts shape = partXnnResultShape(x);
  return partSameShape(&shape, &result->shape)
             ? result
             : partXnnReshape(x, result, shape);
}

static PartXnnTensor *softmax(PartXnn *x) {
  PartXnnTensor *self = partXnnAsFloat(
      x, partXnnOperand(x, 0), partXnnSumDtype(x, partXnnResultDtype(x)));
  int dim = partGivenDim(&x->call, "dim", self->shape.count);
  if (!PART_XNN_NEEDS(x, self->shape.count, PartReasonRank,
                      "its tensor has rank 0"))
    return self;
  PartInts order = partXnnWithLast(self->order, dim);
  PartXnnValue *input = partXnnValueIn(x, self, order);
  return partXnnEmit(x, PART_XNN_NODE(PartXnnSoftmax, PART_XNN_ID(input)),
                     (PartXnnOutput){.dtype = self->dtype}, self->shape, order);
}

// Each element less the largest, and less the logarithm of the sum of the
// exponentials of those. Both kernels are right in the ranges that they get.
static PartXnnTensor *logSoftmax(PartXnn *x) {
  PartXnnTensor *self = partXnnAsFloat(x, partXnnOperand(x, 0), PartFloat32);
  PartDims dims = partDimBit(partGivenDim(&x->call, "dim", self->shape.count));
  if (!PART_XNN_NEEDS(x, self->shape.count, PartReasonRank,
                      "its tensor has rank 0"))
    return self;
  self = partXnnBinary(x, PartXnnSub, self,
                       partXnnReduce(x, PartXnnMaxPool, self, dims,
                                     (PartXnnOutput){.dtype = PartFloat32}));
  PartXnnTensor *sum =
      partXnnExactSum(x, partXnnUnary(x, PartXnnExp, self), dims, false);
  return partXnnBinary(x, PartXnnSub, self, partXnnUnary(x, PartXnnLog, sum));
}

// With `groups`, each channel then gets the mean of its group. In two steps the
// channels can stay where they are held, and any other size may be dynamic.
static PartXnnTensor *meanOf(PartXnn *x, const PartXnnTensor *self,
                             PartDims dims, int64_t groups) {
  PartXnnTensor *mean =
      dims ? partXnnMean(x, self, dims) : partXnnCopyOf(x, self);
  PartInts shape = mean->shape;
  if (!groups || groups == shape.items[1])
    return mean;
  int64_t size = shape.items[1] / groups;
  mean = partXnnMean(
      x, partXnnReshape(x, mean, PART_INTS(shape.items[0], groups, size)),
      partDimBit(2));
  return partXnnReshape(
      x,
      partXnnBinary(x, PartXnnMul, mean,
                    partXnnFilled(x, PartFloat32, PART_INTS(size), 1)),
      shape);
}

// To a mean of zero and a variance of one, in f32. What the first mean misses
// would be all that is left of a flat row, so it is taken off too.
static PartXnnTensor *normalize(PartXnn *x, const PartXnnTensor *self,
                                PartDims dims, int64_t groups) {
  self = partXnnAsFloat(x, self, PartFloat32);
  for (int round = 0; round < 2; ++round)
    self = partXnnBinary(x, PartXnnSub, self, meanOf(x, self, dims, groups));
  double epsilon = partGivenNumber(&x->call, "eps", 0);
  PartXnnTensor *variance = partXnnWith(
      x, PartXnnAdd,
      meanOf(x, partXnnUnary(x, PartXnnSquare, self), dims, groups), epsilon);
  return partXnnBinary(x, PartXnnMul, self,
                       epsilon >= FLT_MIN
                           ? partXnnUnary(x, PartXnnRsqrt, variance)
                           : partXnnFunction(x, PartXnnRsqrt, variance));
}

// The weight and the bias take `shape` unless it is null.
static PartXnnTensor *finishNorm(PartXnn *x, PartXnnTensor *result,
                                 const PartInts *shape) {
  static const struct {
    const char *name;
    PartXnnKind kind;
  } Steps[] = {{"weight", PartXnnMul}, {"bias", PartXnnAdd}};
  for (size_t i = 0; i < PART_COUNT(Steps); ++i) {
    PartXnnTensor *given = partXnnOptional(x, Steps[i].name);
    if (given)
      result = partXnnBinary(x, Steps[i].kind, result,
                             shape ? partXnnReshape(x, given, *shape) : given);
  }
  return partXnnAsFloat(x, result, partXnnResultDtype(x));
}

static PartXnnTensor *layerNorm(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  int rank = self->shape.count;
  PartInts sizes;
  if (!PART_XNN_NEEDS(x,
                      partConstantInts(partOperand(x->op, 1), &sizes) &&
                          sizes.count && sizes.count <= rank,
                      PartReasonDynamicShape,
                      "`normalized_shape` is not constant"))
    return self;
  return finishNorm(
      x, normalize(x, self, partDimRange(rank - sizes.count, rank), 0), NULL);
}

static PartXnnTensor *groupNorm(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  const PartInts *shape = &self->shape;
  double ofInstances = (double)shape->items[1];
  int64_t groups = (int64_t)fmin(
      partGivenNumber(&x->call, "num_groups",
                      partGivenNumber(&x->call, "group", ofInstances)),
      INT32_MAX);
  PART_XNN_NEEDS(x,
                 !x->detail || (partGivenFlag(&x->call, "use_input_stats") &&
                                !partGiven(&x->call, "running_mean").ptr),
                 PartReasonArgument, "it has running statistics");
  if (!PART_XNN_NEEDS(x,
                      shape->count > 1 && groups > 0 && shape->items[1] > 0 &&
                          shape->items[1] % groups == 0,
                      PartReasonArgument,
                      "its channels are not known to fit its groups"))
    return self;
  PartInts channels = partShapeAlong(shape->count, 1, shape->items[1]);
  return finishNorm(
      x, normalize(x, self, partDimRange(2, shape->count), groups), &channels);
}

const PartXnnRow partXnnReductionRows[] = {
    {"mean.dim mean", reduction, Mean},
    {"sum.dim_IntList", reduction, Sum},
    {"amax max.dim max", reduction, Maximum},
    {"amin min.dim min", reduction, Minimum},
    {"_softmax", softmax, 0},
    {"_log_softmax", logSoftmax, 0},
    {"layer_norm native_layer_norm", layerNorm, 0},
    {"group_norm native_group_norm", groupNorm, 0},
    {"instance_norm", groupNorm, true},
    {0},
};
