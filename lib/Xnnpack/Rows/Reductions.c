// Reductions, softmax and norms. The delegate reduces only by pooling, and by a
// product with a constant.
#include "Xnnpack/Rows/Filters.h"

#include <math.h>

enum { KeepsDims = 0x40 };

static PartInts withLast(PartInts order, int dim) {
  int place = partXnnPlaceOf(&order, dim);
  return partSplice(partSplice(order, place, place + 1, (PartInts){0}),
                    order.count - 1, order.count - 1, PART_INTS(dim));
}

// Needs no reshape, so any other size may be dynamic.
static PartXnnTensor *meanByProduct(PartXnn *x, const PartXnnTensor *self,
                                    int dim) {
  PartInts order = withLast(self->order, dim), shape = self->shape;
  PartXnnTensor *weights =
      partXnnFilled(x, self->dtype, PART_INTS(1, shape.items[dim]),
                    1 / (double)shape.items[dim]);
  PartXnnValue *input = partXnnValueIn(x, self, order),
               *filter = partXnnPackedFloats(x, weights, self->dtype);
  shape.items[dim] = 1;
  return partXnnEmit(
      x,
      partXnnLayerNode((PartXnnNode){.kind = PartXnnFullyConnected}, input,
                       filter, NULL),
      (PartXnnOutput){.dtype = self->dtype}, shape, order);
}

// Reduces `dims`, one bit each, to sizes of one. They are brought together, and
// are the height of an image.
static PartXnnTensor *reduce(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *self, unsigned dims,
                             PartXnnOutput output) {
  int rank = self->shape.count, dynamic = 0;
  PartInts groups[3] = {0}, shape = self->shape; // before, among and after them
  for (int i = 0; i < rank; ++i) {
    int dim = (int)self->order.items[i];
    bool isReduced = dims >> dim & 1;
    partIntsPush(&groups[isReduced ? 1 : groups[1].count ? 2 : 0], dim);
    dynamic += shape.items[dim] == PartDynamic;
    shape.items[dim] = isReduced ? 1 : shape.items[dim];
  }
  PartInts order =
      partSplice(partSplice(groups[2], 0, 0, groups[1]), 0, 0, groups[0]);
  PartXnnTensor *ordered = partXnnPermute(x, self, order);
  const int64_t *sizes = ordered->shape.items;
  int first = groups[0].count, end = first + groups[1].count;
  PartInts image =
      PART_INTS(partProduct(sizes, 0, first), partProduct(sizes, first, end), 1,
                partProduct(sizes, end, rank));
  if (kind == PartXnnGlobalAvgPool && dynamic > 1 && groups[1].count == 1 &&
      image.items[1] > 0)
    return meanByProduct(x, partXnnAsFloat(x, self, output.dtype),
                         (int)groups[1].items[0]);
  // Here the node's own two dimensions serve, whatever is dynamic.
  bool isImage = kind == PartXnnGlobalAvgPool && groups[1].count == 2 &&
                 groups[2].count == 1;
  PartXnnValue *input =
      isImage ? partXnnValueIn(x, self, order)
              : partXnnValueIn(x, partXnnReshape(x, ordered, image),
                               partXnnPlainOrder(4));
  PartXnnNode node = PART_XNN_NODE(kind, PART_XNN_ID(input));
  node.flags = KeepsDims;
  if (kind == PartXnnMaxPool) {
    PART_XNN_NEEDS(x, image.items[1] > 0, PartReasonDynamicShape,
                   "it reduces a dynamic size");
    node = PART_XNN_NODE(kind, {0}, {0}, {0}, {0}, PART_XNN_INT(image.items[1]),
                         PART_XNN_INT(1), PART_XNN_INT(1), PART_XNN_INT(1),
                         PART_XNN_INT(1), PART_XNN_INT(1), PART_XNN_ID(input));
  }
  PartXnnTensor *result = partXnnEmit(x, node, output, shape, order);
  image.items[1] = 1;
  if (!isImage)
    result->value->dims = image;
  return result;
}

static PartXnnTensor *mean(PartXnn *x, const PartXnnTensor *self,
                           unsigned dims) {
  return reduce(x, PartXnnGlobalAvgPool, self, dims,
                (PartXnnOutput){.dtype = self->dtype});
}

// None and an empty list mean all.
static unsigned readDims(PartXnn *x, int rank) {
  MlirValue given = partArgument(x->torch, x->op, "dim");
  PartInts list = {1, {0}};
  PART_XNN_NEEDS(x, rank > 0, PartReasonRank, "it reduces a tensor of rank 0");
  if (partIsNone(given))
    list.count = 0;
  else if (!partConstantInt(given, &list.items[0]))
    PART_XNN_NEEDS(x, partConstantInts(given, &list), PartReasonArgument,
                   "`dim` is not constant");
  unsigned dims = list.count ? 0 : (1U << rank) - 1;
  for (int i = 0, dim = 0; i < list.count; ++i)
    if (PART_XNN_NEEDS(x, partWrapDim(list.items[i], rank, &dim),
                       PartReasonArgument, "`dim` is out of range"))
      dims |= 1U << dim;
  return dims;
}

enum { Mean, Sum, Maximum, Minimum };

static PartXnnTensor *reduction(PartXnn *x) {
  int kind = x->detail;
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartDtype dtype = partXnnResultDtype(x);
  unsigned dims = readDims(x, self->shape.count);
  if (PART_FAILED(x))
    return self;
  PartXnnTail tail = partXnnTailOf(x, partResult(x->op, 0), false,
                                   kind == Mean && self->value && self->quant);
  PartXnnTensor *result = NULL;
  if (tail.output.quant) {
    result = reduce(x, PartXnnGlobalAvgPool, self, dims, tail.output);
  } else if (kind >= Maximum) {
    self = partXnnAsFloat(x, self, dtype);
    result =
        reduce(x, PartXnnMaxPool,
               kind == Minimum ? partXnnUnary(x, PartXnnNegate, self) : self,
               dims, tail.output);
    result = kind == Minimum ? partXnnUnary(x, PartXnnNegate, result) : result;
  } else {
    result = mean(x, partXnnAsFloat(x, self, PartFloat32), dims);
    double count = 1;
    for (int i = 0; i < self->shape.count && kind == Sum; ++i)
      if ((dims >> i & 1) &&
          PART_XNN_NEEDS(x, self->shape.items[i] > 0, PartReasonDynamicShape,
                         "it sums a dynamic size"))
        count *= (double)self->shape.items[i];
    result = partXnnAsFloat(
        x, count == 1 ? result : partXnnWith(x, PartXnnMul, result, count),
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
  PartInts order = withLast(self->order, dim);
  PartXnnValue *input = partXnnValueIn(x, self, order);
  return partXnnEmit(x, PART_XNN_NODE(PartXnnSoftmax, PART_XNN_ID(input)),
                     (PartXnnOutput){.dtype = self->dtype}, self->shape, order);
}

// To a mean of zero and a variance of one, in f32.
static PartXnnTensor *normalize(PartXnn *x, const PartXnnTensor *self,
                                unsigned dims) {
  self = partXnnAsFloat(x, self, PartFloat32);
  PartXnnTensor *centered =
      partXnnBinary(x, PartXnnSub, self, mean(x, self, dims));
  PartXnnTensor *variance =
      mean(x, partXnnUnary(x, PartXnnSquare, centered), dims);
  variance =
      partXnnWith(x, PartXnnAdd, variance, partGivenNumber(&x->call, "eps", 0));
  return partXnnBinary(x, PartXnnMul, centered,
                       partXnnUnary(x, PartXnnRsqrt, variance));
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
      x, normalize(x, self, (1U << rank) - (1U << (rank - sizes.count))), NULL);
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
  return finishNorm(x, partXnnReshape(x, normalize(x, apart, 1U << 2), *shape),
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
