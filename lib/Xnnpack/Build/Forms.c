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

static PartXnnValue *reshaped(PartXnn *x, PartXnnValue *value, PartInts dims) {
  if (partSameShape(&value->dims, &dims))
    return value;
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
  if (partSameShape(&tensor->order, &order) ||
      (partSameShape(&has, &wants) && partXnnDynamicCount(&dims) < 2))
    return reshaped(x, tensor->value, dims);
  PartXnnValue *value = reshaped(
      x, tensor->value, partXnnPermuted(&tensor->shape, &tensor->order));
  PartInts *places = PART_NEW(&x->arena, PartInts, 1);
  for (int i = 0; i < order.count; ++i)
    partIntsPush(places, partXnnPlaceOf(&tensor->order, (int)order.items[i]));
  return formOf(x, value,
                PART_XNN_NODE(PartXnnTranspose, PART_XNN_INT(order.count),
                              {.list = places}, PART_XNN_ID(value)),
                *places, like(value, dims));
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

PartXnnTensor *partXnnReshape(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts shape) {
  if (!PART_XNN_NEEDS(x,
                      partXnnDynamicCount(&shape) < 2 &&
                          partXnnDynamicCount(&tensor->shape) < 2,
                      PartReasonDynamicShape,
                      "XNNPACK reshapes only with one dynamic size") ||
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
  PartInts moved, has = essential(&tensor->shape, &tensor->order);
  PartInts plain = partXnnPlainOrder(tensor->shape.count),
           wants = essential(&tensor->shape, &plain);
  result->shape = shape;
  result->order = partXnnPlainOrder(shape.count);
  if (partSameShape(&has, &wants))
    return result;
  if (!matchDimensions(&tensor->shape, &shape, &moved)) {
    result->value = partXnnValueIn(x, tensor, plain);
    return result;
  }
  result->order.count = 0;
  for (int i = 0; i < shape.count; ++i)
    if (shape.items[i] == 1)
      partIntsPush(&result->order, i);
  for (int i = 0; i < has.count; ++i)
    partIntsPush(&result->order, moved.items[has.items[i]]);
  return result;
}

PartXnnTensor *partXnnWithRank(PartXnn *x, const PartXnnTensor *tensor,
                               int rank) {
  if (tensor->shape.count >= rank)
    return partXnnCopyOf(x, tensor);
  return partXnnReshape(
      x, tensor,
      partSplice(tensor->shape, 0, 0,
                 partShapeAlong(rank - tensor->shape.count, 0, 1)));
}
