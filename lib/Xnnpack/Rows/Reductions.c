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

// To a mean of zero and a variance of one, in f32. What the first mean misses
// would be all that is left of a flat row, so it is taken off too.
static PartXnnTensor *normalize(PartXnn *x, const PartXnnTensor *self,
                                PartDims dims) {
  self = partXnnAsFloat(x, self, PartFloat32);
  for (int round = 0; round < 2; ++round)
    self = partXnnBinary(x, PartXnnSub, self, partXnnMean(x, self, dims));
  double epsilon = partGivenNumber(&x->call, "eps", 0);
  PartXnnTensor *variance = partXnnWith(
      x, PartXnnAdd, partXnnMean(x, partXnnUnary(x, PartXnnSquare, self), dims),
      epsilon);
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
      x, normalize(x, self, partDimRange(rank - sizes.count, rank)), NULL);
}

static PartXnnTensor *groupNorm(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  const PartInts *shape = &self->shape;
  int64_t groups =
      (int64_t)fmin(partGivenNumber(&x->call, "num_groups",
                                    partGivenNumber(&x->call, "group", 1)),
                    INT32_MAX);
  if (!PART_XNN_NEEDS(x,
                      shape->count > 1 && groups > 0 && shape->items[1] > 0 &&
                          shape->items[1] % groups == 0,
                      PartReasonArgument,
                      "its channels are not known to fit its groups"))
    return self;
  int64_t rest = partProduct(shape->items, 1, shape->count);
  PartXnnTensor *apart = partXnnReshape(
      x, self,
      PART_INTS(shape->items[0], groups, rest < 0 ? rest : rest / groups));
  PartInts channels = partShapeAlong(shape->count, 1, shape->items[1]);
  return finishNorm(
      x, partXnnReshape(x, normalize(x, apart, partDimBit(2)), *shape),
      &channels);
}

const PartXnnRow partXnnReductionRows[] = {
    {"mean.dim mean", reduction, Mean},
    {"sum.dim_IntList", reduction, Sum},
    {"amax max.dim max", reduction, Maximum},
    {"amin min.dim min", reduction, Minimum},
    {"_softmax", softmax, 0},
    {"layer_norm native_layer_norm", layerNorm, 0},
    {"group_norm native_group_norm", groupNorm, 0},
    {0},
};
