// Ops that move elements. Those of a quantized tensor stay integers.
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Gather.h"
#include "Xnnpack/Rows/Rows.h"

static PartXnnOutput like(const PartXnnTensor *tensor) {
  return (PartXnnOutput){tensor->dtype, .quant = tensor->quant};
}

// A constant that has a scale for each channel becomes floats.
static PartXnnTensor *movable(PartXnn *x, PartXnnTensor *tensor) {
  return tensor->quant && !partXnnHasOneScale(tensor)
             ? partXnnAsFloat(x, tensor, tensor->dtype)
             : tensor;
}

// The sizes come from the types, so a list of dynamic ones is not read.
static PartXnnTensor *view(PartXnn *x) {
  return partXnnReshape(x, partXnnOperand(x, 0), partXnnResultShape(x));
}

static PartXnnTensor *permute(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartInts order = partReadOrder(&x->call, self->shape.count);
  return partXnnPermute(x, self, order);
}

// XNNPACK's delegate has no broadcast, but a product with ones is one.
static PartXnnTensor *expand(PartXnn *x) {
  PartInts shape = partXnnResultShape(x),
           factors = partShapeAlong(shape.count, 0, 1), given;
  PartXnnTensor *self = partXnnWithRank(x, partXnnOperand(x, 0), shape.count);
  bool grows = false;
  for (int i = 0; i < shape.count && !PART_FAILED(x); ++i) {
    if (self->shape.items[i] == shape.items[i])
      continue;
    PART_XNN_NEEDS(x, self->shape.items[i] == 1 && shape.items[i] > 0,
                   PartReasonDynamicShape, "it expands to a dynamic size");
    factors.items[i] = shape.items[i];
    grows = true;
  }
  PART_XNN_NEEDS(x, partConstantInts(partOperand(x->op, 1), &given),
                 PartReasonDynamicShape, "its sizes are not constants");
  return grows ? partXnnBinary(x, PartXnnMul, self,
                               partXnnFilled(x, self->dtype, factors, 1))
               : self;
}

PartXnnTensor *partXnnStridedConstant(PartXnn *x, PartXnnTensor *self, int dim,
                                      int64_t start, int64_t step,
                                      int64_t count) {
  if (self->groupSize)
    self = movable(x, self);
  PartXnnTensor *result = partXnnCopyOf(x, self);
  result->shape.items[dim] = count;
  result->constant.sizes = result->shape.items;
  if (self->constant.bytes)
    result->constant.bytes += start * self->constant.strides[dim] *
                              partDtypeInfo(self->constant.dtype)->bytes;
  int64_t *strides = PART_NEW(&x->arena, int64_t, (size_t)self->shape.count);
  for (int i = 0; i < self->shape.count; ++i)
    strides[i] = self->constant.strides[i] * (i == dim ? step : 1);
  result->constant.strides = strides;
  if (self->quant && self->quant->channelScales && self->quant->axis == dim) {
    PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
    *quant = *self->quant;
    quant->channelScales += start;
    if (quant->channelZeroPoints)
      quant->channelZeroPoints += start;
    result->quant = quant;
  }
  return result;
}

static PartXnnTensor *emitSlice(PartXnn *x, PartXnnTensor *self, int dim,
                                int64_t start, int64_t count) {
  int rank = self->shape.count;
  PartInts shape = self->shape, starts = {.count = rank},
           counts = {.count = rank}; // zero takes all
  int place = partXnnPlaceOf(&self->order, dim);
  starts.items[place] = start;
  counts.items[place] = shape.items[dim] = count;
  for (int i = 0; i < rank; ++i)
    counts.items[i] = shape.items[self->order.items[i]] > 0
                          ? shape.items[self->order.items[i]]
                          : 0;
  PartXnnValue *input = partXnnValueIn(x, self, self->order);
  return partXnnEmit(x,
                     PART_XNN_NODE(PartXnnSlice, PART_XNN_INT(rank),
                                   {.list = partXnnList(x, starts)},
                                   {.list = partXnnList(x, counts)},
                                   PART_XNN_ID(input)),
                     like(self), shape, self->order);
}

static PartXnnTensor *narrow(PartXnn *x, PartXnnTensor *self, int dim,
                             int64_t start, int64_t count) {
  if (!PART_XNN_NEEDS(x, self->shape.count && self->shape.items[dim] > 0,
                      PartReasonDynamicShape, "it cuts along a dynamic size") ||
      !PART_XNN_NEEDS(
          x, start >= 0 && count > 0 && count <= self->shape.items[dim] - start,
          PartReasonArgument,
          "it takes no element, or one that is out of range") ||
      count == self->shape.items[dim])
    return self;
  return self->value ? emitSlice(x, self, dim, start, count)
                     : partXnnStridedConstant(x, self, dim, start, 1, count);
}

// With a step, it takes the first of each run of that many.
static PartXnnTensor *slice(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartSlice range = partReadSlice(&x->call, &self->shape);
  int dim = range.dim;
  int64_t size = self->shape.items[dim], start = range.start, step = range.step,
          count = range.count;
  if (PART_FAILED(x) || count == INT32_MAX)
    return self;
  // The result's type says that a dynamic size has a first element.
  if (size == PartDynamic && !start && count == 1 &&
      partXnnResultShape(x).items[dim] == 1)
    return emitSlice(x, self, dim, 0, 1);
  if (step == 1 || count == 1)
    return narrow(x, self, dim, start, count);
  int64_t first =
      start + (count * step) <= size ? start : size - (count * step);
  PART_XNN_NEEDS(x, size > 0 && first >= 0, PartReasonArgument,
                 "the size holds no whole number of its steps");
  self = narrow(x, self, dim, first, count * step);
  if (PART_FAILED(x))
    return self;
  self = partXnnReshape(
      x, self, partSplice(self->shape, dim, dim + 1, PART_INTS(count, step)));
  return partXnnReshape(x, narrow(x, self, dim + 1, start - first, 1),
                        partXnnResultShape(x));
}

static PartXnnTensor *selectOne(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartSlice place = partReadSlice(&x->call, &self->shape);
  return partXnnReshape(x, narrow(x, self, place.dim, place.start, 1),
                        partXnnResultShape(x));
}

// Its items are defined where the list is unpacked.
static PartXnnTensor *split(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  int dim = partGivenDim(&x->call, "dim", self->shape.count);
  MlirOperation sizes = partListOp(partOperand(x->op, 1));
  PART_FOR_USES (use, partResult(x->op, 0)) {
    MlirOperation unpack = mlirOpOperandGetOwner(use);
    PART_XNN_NEEDS(x, sizes.ptr && partOpIs(unpack, "torch.prim.ListUnpack"),
                   PartReasonArgument, "its list is not unpacked whole");
    int64_t start = 0, count = 0;
    for (intptr_t i = 0;
         i < mlirOperationGetNumResults(unpack) && !PART_FAILED(x);
         ++i, start += count) {
      PART_XNN_NEEDS(x,
                     partConstantInt(partOperand(sizes, i), &count) &&
                         count >= 0 && count <= INT32_MAX,
                     PartReasonDynamicShape, "its sizes are not constants");
      if (mlirValueGetFirstUse(partResult(unpack, i)).ptr)
        partXnnDefine(x, partResult(unpack, i),
                      narrow(x, self, dim, start, count));
    }
  }
  return NULL;
}

// Up to four at once.
static PartXnnTensor *join(PartXnn *x, PartXnnTensor **items, size_t count,
                           int dim, PartInts order) {
  enum { Fields = 5 };
  if (count == 1)
    return items[0];
  PartXnnNode node = {PartXnnConcat2 + (int)count - 2, Fields,
                      .fields = {PART_XNN_INT(partXnnPlaceOf(&order, dim))}};
  PartInts shape = items[0]->shape;
  for (size_t i = 0; i < count; ++i) {
    int64_t size = items[i]->shape.items[dim];
    node.fields[i + 1].bits = partXnnValueIn(x, items[i], order)->id;
    if (i)
      shape.items[dim] = size < 0 || shape.items[dim] < 0
                             ? PartDynamic
                             : shape.items[dim] + size;
  }
  return partXnnEmit(x, node, like(items[0]), shape, order);
}

// It overwrites `items`.
static PartXnnTensor *joinAll(PartXnn *x, PartXnnTensor **items, size_t count,
                              int dim, PartInts order) {
  enum { MostAtOnce = 4 };
  while (count > 1) {
    size_t joined = 0;
    for (size_t i = 0; i < count; i += MostAtOnce)
      items[joined++] =
          join(x, items + i, count - i < MostAtOnce ? count - i : MostAtOnce,
               dim, order);
    count = joined;
  }
  return items[0];
}

static PartXnnTensor *cat(PartXnn *x) {
  MlirOperation list = partListOp(partOperand(x->op, 0));
  int rank = partXnnResultShape(x).count,
      dim = partGivenDim(&x->call, "dim", rank);
  PART_VECTOR(PartXnnTensor *) items = {0};
  PartInts order = {0};
  bool isQuantized = true;
  for (intptr_t i = 0; list.ptr && partOperand(list, i).ptr; ++i) {
    if (!partTypeOf(x->torch, partOperand(list, i))->elements)
      continue;
    PartXnnTensor *item = partXnnTensorOf(x, partOperand(list, i));
    PART_XNN_NEEDS(x, item->shape.count == rank, PartReasonRank,
                   "its tensors differ in rank");
    PART_PUSH(&x->arena, &items, item);
    order = item->value && !order.count ? item->order : order;
    isQuantized = isQuantized && partXnnHasOneScale(item) &&
                  partXnnHaveOneScale(items.items[0]->quant, item->quant);
  }
  if (!PART_XNN_NEEDS(x, items.count, PartReasonArgument,
                      "its list is not written out"))
    return NULL;
  for (size_t i = 0; i < items.count && !isQuantized; ++i)
    items.items[i] = partXnnAsFloat(x, items.items[i], partXnnResultDtype(x));
  return joinAll(x, items.items, items.count, dim,
                 order.count ? order : partXnnPlainOrder(rank));
}

PartXnnTensor *partXnnPad(PartXnn *x, PartXnnTensor *self, PartPadding padding,
                          double fill) {
  int rank = self->shape.count;
  self = fill == 0 ? movable(x, self) : partXnnAsFloat(x, self, self->dtype);
  PartInts sides[2] = {padding.before, padding.after};
  bool grows = false;
  for (int i = 0; i < 2 * rank && !PART_FAILED(x); ++i) {
    int dim = rank - 1 - (i / 2);
    int64_t amount = sides[i % 2].items[dim];
    if (amount < 0)
      self = narrow(x, self, dim, i % 2 ? 0 : -amount,
                    self->shape.items[dim] + amount);
    sides[i % 2].items[dim] = amount > 0 ? amount : 0;
    grows |= amount > 0;
  }
  if (!grows || PART_FAILED(x))
    return self;
  PartInts shape = self->shape;
  for (int i = 0; i < rank; ++i)
    shape.items[i] +=
        shape.items[i] < 0 ? 0 : sides[0].items[i] + sides[1].items[i];
  PartXnnValue *input = partXnnValueIn(x, self, self->order);
  return partXnnEmit(
      x,
      PART_XNN_NODE(
          PartXnnPad,
          {.list = partXnnList(x, partXnnPermuted(&sides[0], &self->order))},
          {.list = partXnnList(x, partXnnPermuted(&sides[1], &self->order))},
          PART_XNN_FLOAT(fill), PART_XNN_ID(input)),
      like(self), shape, self->order);
}

static PartXnnTensor *pad(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PART_XNN_NEEDS(x, partConstantInts(partOperand(x->op, 1), &(PartInts){0}),
                 PartReasonDynamicShape, "its padding is not constant");
  PartPadding padding = partReadPadding(&x->call, self->shape.count);
  return partXnnPad(x, self, padding, partGivenNumber(&x->call, "value", 0));
}

// A trial has no bytes of a constant that must be computed.
static bool isNumber(const PartXnnTensor *tensor) {
  return !tensor->value && !tensor->quant && tensor->constant.bytes &&
         partProduct(tensor->shape.items, 0, tensor->shape.count) == 1;
}

// Each run of `mask` is a slice of its side, or padding if that is a number.
static PartXnnTensor *joinRuns(PartXnn *x, const PartConstant *mask,
                               PartXnnTensor *const sides[2], int dim) {
  enum { MostRuns = 1024 };
  PART_VECTOR(PartXnnTensor *) items = {0};
  int64_t count = partProduct(mask->sizes, 0, mask->rank), runs = 0;
  for (int64_t start = 0, end = 0; start < count && !PART_FAILED(x);
       start = end) {
    bool isSet = *partElementAt(mask, start);
    while (end < count && (bool)*partElementAt(mask, end) == isSet)
      ++end;
    PART_XNN_NEEDS(x, ++runs <= MostRuns, PartReasonArgument,
                   "XNNPACK chooses by slices, and the mask has over %d runs",
                   MostRuns);
    if (isNumber(sides[isSet]))
      continue;
    PartXnnTensor *item = narrow(x, sides[isSet], dim, start, end - start);
    PartPadding padding = {{.count = item->shape.count},
                           {.count = item->shape.count}};
    const PartConstant *other = &sides[!isSet]->constant;
    if (isNumber(sides[!isSet])) {
      padding.before.items[dim] = items.count ? 0 : start;
      for (; end < count && (bool)*partElementAt(mask, end) != isSet; ++end)
        ++padding.after.items[dim];
      item = partXnnPad(x, item, padding,
                        partLoadNumber(other->dtype, other->bytes));
    }
    PART_PUSH(&x->arena, &items, item);
  }
  return PART_XNN_NEEDS(x, items.count, PartReasonArgument,
                        "it chooses only numbers")
             ? joinAll(x, items.items, items.count, dim, items.items[0]->order)
             : sides[0];
}

// Any arithmetic would let a NaN through from the side that is not chosen.
// `detail` is the place of the mask.
static PartXnnTensor *choose(PartXnn *x) {
  PartInts shape = partXnnResultShape(x);
  PartXnnTensor *mask = partXnnWeight(x, x->detail ? "mask" : "condition");
  mask = partXnnWithRank(x, mask ? mask : partXnnOperand(x, x->detail),
                         shape.count);
  PART_XNN_NEEDS(x, mask->constant.bytes, PartReasonArgument,
                 "its mask is not folded");
  int dim = 0, end = shape.count;
  while (dim + 1 < end && mask->shape.items[dim] == 1)
    ++dim;
  while (dim + 1 < end && mask->shape.items[end - 1] == 1)
    --end;
  int64_t count = partProduct(mask->shape.items, 0, mask->shape.count);
  PartXnnTensor *sides[] = {partXnnOperand(x, x->detail ? 0 : 2),
                            partXnnOperand(x, x->detail ? 2 : 1)};
  for (int i = 0; i < 2; ++i)
    if (!isNumber(sides[i]) &&
        PART_XNN_NEEDS(x,
                       mask->dtype == PartBool &&
                           partSameShape(&sides[i]->shape, &shape) &&
                           count == partProduct(shape.items, dim, end),
                       PartReasonArgument,
                       "XNNPACK chooses by slices, which cannot broadcast so"))
      sides[i] = partXnnReshape(x, partXnnAsFloat(x, sides[i], PartFloat32),
                                partSplice(shape, dim, end, PART_INTS(count)));
  return PART_FAILED(x)
             ? NULL
             : partXnnReshape(x, joinRuns(x, &mask->constant, sides, dim),
                              shape);
}

const PartXnnRow partXnnMovementRows[] = {
    {"view _unsafe_view reshape flatten.using_ints unflatten.int unsqueeze "
     "squeeze squeeze.dim squeeze.dims",
     view, 0},
    {"permute transpose.int t", permute, 0},
    {"expand", expand, 0},
    {"slice.Tensor", slice, 0},
    {"select.int", selectOne, 0},
    {"split_with_sizes", split, 0},
    {"cat", cat, 0},
    {"constant_pad_nd", pad, 0},
    {"where.self where.ScalarSelf where.ScalarOther", choose, 0},
    {"masked_fill.Scalar", choose, 1},
    {0},
};
