#include "Xnnpack/Build/Forms.h"

#include "Torch/Semantics/Gather.h"
#include "Xnnpack/Build/Arguments.h"

// A node that only re-forms `from` is added once for each `key`.
static PartXnnValue *formOf(PartXnn *x, PartXnnValue *from, PartXnnNode node,
                            PartInts key, PartXnnValue output) {
  enum { MostRemembered = 8 };
  PartXnnValue *form = from->forms;
  for (int i = 0; form && i < MostRemembered; ++i, form = form->nextForm)
    if (form->formKind == node.kind && partSameShape(&form->formKey, &key))
      return form;
  form = partXnnAddNode(x, node, output);
  form->formKind = node.kind;
  form->formKey = key;
  form->nextForm = from->forms;
  return from->forms = form;
}

static PartXnnValue like(const PartXnnValue *value, PartInts dims) {
  return (PartXnnValue){
      .type = value->type, .dims = dims, .quant = value->quant};
}

static PartXnnNode reshapeNode(PartXnn *x, const PartXnnValue *value,
                               PartInts dims) {
  for (int i = 0; i < dims.count; ++i) // zero is worked out
    dims.items[i] = dims.items[i] == PartDynamic ? 0 : dims.items[i];
  return PART_XNN_NODE(PartXnnReshape, PART_XNN_INT(dims.count),
                       {.list = partXnnList(x, dims)}, PART_XNN_ID(value));
}

static PartXnnValue *transposed(PartXnn *x, PartXnnValue *value,
                                PartInts places) {
  return formOf(x, value,
                PART_XNN_NODE(PartXnnTranspose, PART_XNN_INT(places.count),
                              {.list = partXnnList(x, places)},
                              PART_XNN_ID(value)),
                places, like(value, partXnnPermuted(&value->dims, &places)));
}

// `dims` are those of `value`, with the sizes of one in other places.
static PartXnnValue *arranged(PartXnn *x, PartXnnValue *value, PartInts dims) {
  PartInts places = {0};
  int next[2] = {0};
  for (int i = 0; i < dims.count; ++i) {
    bool isOne = dims.items[i] == 1;
    while (next[isOne] + 1 < dims.count &&
           (value->dims.items[next[isOne]] == 1) != isOne)
      ++next[isOne];
    partIntsPush(&places, next[isOne]++);
  }
  return partSameShape(&value->dims, &dims) ? value
                                            : transposed(x, value, places);
}

static PartInts withOnesFirst(PartInts dims, int rank) {
  return partSplice(dims, 0, 0, partShapeAlong(rank - dims.count, 0, 1));
}

// A reshape works out only one size. But a broadcast adds sizes of one, and a
// global average drops the two before the last.
static PartXnnValue *withOtherOnes(PartXnn *x, PartXnnValue *value,
                                   PartInts dims) {
  const PartXnnValue *given = value;
  int spare = value->dims.count - dims.count,
      rank = dims.count + (spare > 0 ? spare + (spare % 2) : 0);
  if (spare && value->type != PartXnnFloat32)
    value = partXnnConverted(x, value, (PartXnnValue){.type = PartXnnFloat32});
  if (rank > value->dims.count) {
    PartXnnValue *one = partXnnConstantArgument(
        x, partXnnFilled(x, PartFloat32, partShapeAlong(rank, 0, 1), 1));
    value =
        formOf(x, value,
               PART_XNN_NODE(PartXnnMul, PART_XNN_ID(value), PART_XNN_ID(one)),
               PART_INTS(rank), like(value, withOnesFirst(value->dims, rank)));
  }
  for (; rank > dims.count; rank -= 2) {
    PartInts left = withOnesFirst(dims, rank - 2);
    value = arranged(x, value,
                     partSplice(left, rank - 3, rank - 3, PART_INTS(1, 1)));
    value = formOf(x, value,
                   PART_XNN_NODE(PartXnnGlobalAvgPool, PART_XNN_ID(value)),
                   left, like(value, left));
  }
  value = arranged(x, value, dims);
  return value->type == given->type
             ? value
             : partXnnConverted(x, value, like(given, dims));
}

static PartXnnValue *reshaped(PartXnn *x, PartXnnValue *value, PartInts dims) {
  if (partSameShape(&value->dims, &dims))
    return value;
  if (partXnnDynamicCount(&dims) > 1)
    return withOtherOnes(x, value, dims);
  return formOf(x, value, reshapeNode(x, value, dims), dims, like(value, dims));
}

PartXnnValue *partXnnWithDimsStated(PartXnn *x, PartXnnValue *value) {
  return partXnnAddNode(x, reshapeNode(x, value, value->dims),
                        like(value, value->dims));
}

// `order` less the dimensions of size one, whose places do not matter.
static PartInts essential(const PartInts *shape, const PartInts *order) {
  PartInts kept = {0};
  for (int i = 0; i < order->count; ++i)
    if (shape->items[order->items[i]] != 1)
      partIntsPush(&kept, order->items[i]);
  return kept;
}

PartXnnValue *partXnnValueIn(PartXnn *x, const PartXnnTensor *tensor,
                             PartInts order) {
  if (PART_FAILED(x))
    return partXnnAddValue(x, (PartXnnValue){0});
  PartInts dims = partXnnPermuted(&tensor->shape, &order);
  if (!tensor->value) {
    if (tensor->quant && !partXnnHasOneScale(tensor))
      tensor = partXnnAsFloat(x, tensor, tensor->dtype);
    return partXnnConstantArgument(x, partXnnPermute(x, tensor, order));
  }
  PartInts has = essential(&tensor->shape, &tensor->order),
           wants = essential(&tensor->shape, &order);
  if (partSameShape(&has, &wants))
    return reshaped(x, tensor->value, dims);
  PartXnnValue *value = reshaped(
      x, tensor->value, partXnnPermuted(&tensor->shape, &tensor->order));
  PartInts places = {0};
  for (int i = 0; i < order.count; ++i)
    partIntsPush(&places, partXnnPlaceOf(&tensor->order, (int)order.items[i]));
  return transposed(x, value, places);
}

PartXnnValue *partXnnPackedFloats(PartXnn *x, const PartXnnTensor *constant,
                                  PartDtype dtype) {
  if (!constant)
    return NULL;
  return partXnnAddValue(
      x, partXnnConstantValue(x, partXnnAsFloat(x, constant, dtype),
                              partXnnValueFor(dtype, NULL, constant->shape)));
}

PartXnnValue *partXnnConverted(PartXnn *x, PartXnnValue *value,
                               PartXnnValue to) {
  to.dims = value->dims;
  return formOf(x, value, PART_XNN_NODE(PartXnnConvert, PART_XNN_ID(value)),
                PART_INTS(to.type, to.dynamicDims, (int64_t)(intptr_t)to.quant),
                to);
}

PartXnnTensor *partXnnAsFloat(PartXnn *x, const PartXnnTensor *tensor,
                              PartDtype dtype) {
  if (!tensor->value && (tensor->quant || tensor->constant.dtype != dtype))
    return partXnnFromFloats(x, dtype, tensor->shape,
                             partXnnFloatsOf(x, tensor));
  PartXnnTensor *result = partXnnCopyOf(x, tensor);
  PartXnnValue wanted = partXnnValueFor(dtype, NULL, tensor->shape);
  if (result->value && result->quant) // there is no way from int8 to f16
    result->value = partXnnConverted(x, result->value,
                                     (PartXnnValue){.type = PartXnnFloat32});
  if (result->value && result->value->type != wanted.type)
    result->value = partXnnConverted(x, result->value, wanted);
  result->dtype = dtype;
  result->quant = NULL;
  return result;
}

PartXnnTensor *partXnnPermute(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts order) {
  PartInts plain = partXnnPlainOrder(order.count);
  if (PART_FAILED(x) || partSameShape(&order, &plain))
    return partXnnCopyOf(x, tensor);
  PartXnnTensor *result = partXnnCopyOf(x, tensor);
  result->shape = partXnnPermuted(&tensor->shape, &order);
  for (int i = 0; i < order.count; ++i)
    result->order.items[i] =
        partXnnPlaceOf(&order, (int)tensor->order.items[i]);
  if (!tensor->value)
    result->constant =
        partPermuteConstant(&x->arena, &tensor->constant, order.items);
  if (tensor->quant && tensor->quant->channelScales) {
    PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
    *quant = *tensor->quant;
    quant->axis = partXnnPlaceOf(&order, quant->axis);
    result->quant = quant;
  }
  return result;
}

// If only sizes of one come and go: for each old dimension the new one, or -1.
static bool matchDimensions(const PartInts *from, const PartInts *to,
                            PartInts *out) {
  int next = 0;
  for (*out = (PartInts){0}; out->count < from->count;) {
    int64_t size = from->items[out->count];
    while (size != 1 && next < to->count && to->items[next] == 1)
      ++next;
    if (size != 1 && (next == to->count || to->items[next] != size))
      return false;
    partIntsPush(out, size == 1 ? -1 : next++);
  }
  return partProduct(to->items, next, to->count) == 1;
}

static PartXnnTensor *reshapeConstant(PartXnn *x, const PartXnnTensor *tensor,
                                      PartInts shape) {
  PartInts moved;
  bool keepsDims =
      matchDimensions(&tensor->shape, &shape, &moved) && !tensor->groupSize;
  bool hasChannels = tensor->quant && tensor->quant->channelScales;
  if (hasChannels && (!keepsDims || moved.items[tensor->quant->axis] < 0))
    return partXnnFromFloats(x, tensor->dtype, shape,
                             partXnnFloatsOf(x, tensor));
  PartXnnTensor *result = partXnnCopyOf(x, tensor);
  result->shape = shape;
  result->order = partXnnPlainOrder(shape.count);
  char *bytes = (char *)tensor->constant.bytes;
  if (!keepsDims && !partIsRowMajor(&tensor->constant)) {
    partXnnNewConstant(x, tensor->constant.dtype, shape, &bytes);
    if (bytes)
      partGatherElements(&tensor->constant, bytes);
    result->literal = (MlirAttribute){0};
  }
  result->constant =
      partConstantOver(&x->arena, tensor->constant.dtype, shape.count,
                       result->shape.items, bytes, false);
  for (int i = 0; keepsDims && i < moved.count; ++i)
    if (moved.items[i] >= 0)
      ((int64_t *)result->constant.strides)[moved.items[i]] =
          tensor->constant.strides[i];
  if (hasChannels) {
    PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
    *quant = *tensor->quant;
    quant->axis = (int)moved.items[quant->axis];
    result->quant = quant;
  }
  return result;
}

// For each old dimension the new one that starts where it does, or -1.
static PartInts findStarts(const PartInts *from, const PartInts *to) {
  PartInts starts = {0};
  for (int i = 0; i < from->count; ++i) {
    int64_t before = partProduct(from->items, 0, i),
            after = partProduct(from->items, i, from->count);
    int j = from->items[i] == 1 ? -1 : to->count - 1;
    while (j >= 0 && (before < 0 || before != partProduct(to->items, 0, j)) &&
           (after < 0 || after != partProduct(to->items, j, to->count)))
      --j;
    partIntsPush(&starts, j);
  }
  return starts;
}

// The order in which the elements lie already, as those of `shape`. There is
// none if dimensions are merged that are not held one after the other.
static bool findOrder(const PartXnnTensor *tensor, const PartInts *shape,
                      PartInts *out) {
  PartInts starts, has = essential(&tensor->shape, &tensor->order);
  if (!matchDimensions(&tensor->shape, shape, &starts))
    starts = findStarts(&tensor->shape, shape);
  *out = (PartInts){0};
  for (int i = 0; i < shape->count; ++i)
    if (shape->items[i] == 1)
      partIntsPush(out, i);
  for (int i = 0; i < has.count; ++i) {
    int dim = (int)has.items[i], next = dim + 1,
        last = i ? (int)has.items[i - 1] : dim;
    if (starts.items[dim] < 0 &&
        (last >= dim || partProduct(tensor->shape.items, last + 1, dim) != 1))
      return false;
    while (next < starts.count && starts.items[next] < 0)
      ++next;
    int64_t end = next < starts.count ? starts.items[next] : shape->count;
    for (int64_t j = starts.items[dim]; j >= 0 && j < end; ++j)
      if (shape->items[j] != 1)
        partIntsPush(out, j);
  }
  return out->count == shape->count;
}

PartXnnTensor *partXnnReshape(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts shape) {
  int dynamic = partXnnDynamicCount(&shape);
  if (!PART_XNN_NEEDS(
          x,
          dynamic < 2 ||
              (shape.count < PartXnnMaxRank &&
               tensor->shape.count < PartXnnMaxRank &&
               matchDimensions(&tensor->shape, &shape, &(PartInts){0})),
          PartReasonDynamicShape,
          "it reshapes to %d dynamic sizes, and XNNPACK works out only one",
          dynamic) ||
      !PART_XNN_NEEDS(x, shape.count <= PartXnnMaxRank, PartReasonRank,
                      "it needs rank %d, and XNNPACK allows at most %d",
                      shape.count, PartXnnMaxRank) ||
      !PART_XNN_NEEDS(
          x,
          partProduct(shape.items, 0, shape.count) ==
              partProduct(tensor->shape.items, 0, tensor->shape.count),
          partXnnDynamicCount(&shape) + partXnnDynamicCount(&tensor->shape)
              ? PartReasonDynamicShape
              : PartReasonArgument,
          "its sizes are not known to give as many elements as it takes"))
    return partXnnFilled(x, PartFloat32, shape, 0);
  if (!tensor->value)
    return reshapeConstant(x, tensor, shape);
  PartXnnTensor *result = partXnnCopyOf(x, tensor);
  PartInts order, has = essential(&tensor->shape, &tensor->order);
  PartInts plain = partXnnPlainOrder(tensor->shape.count),
           wants = essential(&tensor->shape, &plain);
  result->shape = shape;
  result->order = partXnnPlainOrder(shape.count);
  if (partSameShape(&has, &wants))
    return result;
  if (findOrder(tensor, &shape, &order))
    result->order = order;
  else
    result->value = partXnnValueIn(x, tensor, plain);
  return result;
}

PartXnnTensor *partXnnWithRank(PartXnn *x, const PartXnnTensor *tensor,
                               int rank) {
  if (tensor->shape.count >= rank)
    return partXnnCopyOf(x, tensor);
  return partXnnReshape(x, tensor, withOnesFirst(tensor->shape, rank));
}
