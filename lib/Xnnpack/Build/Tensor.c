#include "Xnnpack/Build/Tensor.h"

PartInts partXnnPermuted(const PartInts *items, const PartInts *order) {
  PartInts permuted = {0};
  for (int i = 0; i < order->count; ++i)
    partIntsPush(&permuted, items->items[order->items[i]]);
  return permuted;
}

int partXnnDynamicCount(const PartInts *shape) {
  int count = 0;
  for (int i = 0; i < shape->count; ++i)
    count += shape->items[i] == PartDynamic;
  return count;
}

int partXnnPlaceOf(const PartInts *order, int dim) {
  int place = 0;
  while (place + 1 < order->count && order->items[place] != dim)
    ++place;
  return place;
}

PartXnnValue *partXnnAddValue(PartXnn *x, PartXnnValue value) {
  PartXnnValue *added = PART_NEW(&x->arena, PartXnnValue, 1);
  *added = value;
  added->id = (uint32_t)x->graph.values.count;
  PART_PUSH(&x->arena, &x->graph.values, added);
  return added;
}

PartXnnValue partXnnValueFor(PartDtype dtype, const PartQuantization *quant,
                             PartInts dims) {
  PartXnnType type = dtype == PartFloat16 ? PartXnnFloat16 : PartXnnFloat32;
  return (PartXnnValue){
      .type = quant ? PartXnnInt8 : type, .dims = dims, .quant = quant};
}

PartXnnValue *partXnnAddNode(PartXnn *x, PartXnnNode node,
                             PartXnnValue output) {
  PartXnnNode *added = PART_NEW(&x->arena, PartXnnNode, 1);
  PartXnnValue *value = partXnnAddValue(x, output);
  *added = node;
  added->output = value;
  added->op = x->op;
  x->hasWindows |= node.kind == PartXnnConv ||
                   node.kind == PartXnnDepthwiseConv ||
                   node.kind == PartXnnConvTranspose ||
                   node.kind == PartXnnMaxPool || node.kind == PartXnnAvgPool;
  value->producer = added;
  PART_PUSH(&x->arena, &x->graph.nodes, added);
  return value;
}

PartXnnTensor *partXnnEmit(PartXnn *x, PartXnnNode node, PartXnnOutput output,
                           PartInts shape, PartInts order) {
  node.isClamped = output.isClamped;
  node.low = (float)output.low;
  node.high = (float)output.high;
  PartXnnValue value = partXnnValueFor(output.dtype, output.quant,
                                       partXnnPermuted(&shape, &order));
  return partXnnCopyOf(x, &(PartXnnTensor){output.dtype, shape, order,
                                           partXnnAddNode(x, node, value),
                                           .quant = output.quant});
}

PartXnnTensor *partXnnCopyOf(PartXnn *x, const PartXnnTensor *tensor) {
  PartXnnTensor *copy = PART_NEW(&x->arena, PartXnnTensor, 1);
  *copy = *tensor;
  return copy;
}
