#include "Xnnpack/Build/Arguments.h"

#include "Attributes/Attributes.h"
#include "Bridge/Resources.h"
#include "Torch/Semantics/Gather.h"

// Once the call has no room for more arguments, a constant is copied out of a
// pool in each run.
static PartXnnValue *fromPool(PartXnn *x, const PartXnnValue *constant) {
  PartXnnPool *pool = &x->arguments.pools[constant->type == PartXnnFloat16];
  if (!pool->value) {
    pool->bytes.arena = &x->arena;
    pool->value = partXnnAddValue(x, (PartXnnValue){.type = constant->type,
                                                    .dims = PART_INTS(0),
                                                    .isInput = true});
  }
  const PartInts *dims = &constant->dims;
  PartInts count = PART_INTS(partProduct(dims->items, 0, dims->count));
  PartXnnValue *flat = partXnnAddNode(
      x,
      PART_XNN_NODE(PartXnnSlice, PART_XNN_INT(1),
                    {.list = partXnnList(x, pool->value->dims)},
                    {.list = partXnnList(x, count)}, PART_XNN_ID(pool->value)),
      (PartXnnValue){.type = constant->type, .dims = count});
  partStreamElements(constant->data, partTextCallback, &pool->bytes);
  pool->value->dims.items[0] += count.items[0];
  return partXnnAddNode(x,
                        PART_XNN_NODE(PartXnnReshape, PART_XNN_INT(dims->count),
                                      {.list = partXnnList(x, *dims)},
                                      PART_XNN_ID(flat)),
                        (PartXnnValue){.type = constant->type, .dims = *dims});
}

PartXnnValue *partXnnConstantArgument(PartXnn *x, const PartXnnTensor *tensor) {
  PartXnnArguments *arguments = &x->arguments;
  const PartQuantization *quant = tensor->quant;
  PartXnnValue value = partXnnConstantValue(
      x, tensor, partXnnValueFor(tensor->dtype, quant, tensor->shape));
  value.isInput = true;
  if (x->isTrial || PART_FAILED(x))
    return partXnnAddValue(x, value);
  double key[] = {
      (double)partConstantSetAdd(&x->arena, &arguments->contents, value.data),
      quant ? quant->scale : 0, quant ? (double)quant->zeroPoint : 0};
  PartMapValue *known =
      partStringMapAt(&x->arena, &arguments->values, PART_KEY(key));
  if (!known->pointer) {
    // Integers cannot share a pool, which has one scale, so half of the room is
    // kept for them.
    bool fits = quant || arguments->room > PartXnnMaxExternals / 2;
    arguments->room -= fits;
    known->pointer = fits ? partXnnAddValue(x, value) : fromPool(x, &value);
  }
  return known->pointer;
}

static MlirAttribute literalOf(PartXnn *x, const PartXnnValue *value) {
  const PartConstant *data = value->data;
  MlirAttribute resource = value->literal;
  if (!resource.ptr) {
    char *bytes = NULL;
    resource = partXnnNewResource(x, (size_t)partConstantBytes(data), &bytes);
    partGatherElements(data, bytes);
  }
  MlirType element =
      partTypeFromText(x->torch, partDtypeInfo(data->dtype)->mlirName);
  return partResourceWithType(
      resource, mlirRankedTensorTypeGet(value->dims.count, value->dims.items,
                                        element, (MlirAttribute){0}));
}

static void closePool(PartXnn *x, const PartXnnPool *pool, PartDtype dtype) {
  if (!pool->value)
    return;
  PartConstant *data = PART_NEW(&x->arena, PartConstant, 1);
  *data = partConstantOver(&x->arena, dtype, 1, pool->value->dims.items,
                           pool->bytes.data, false);
  pool->value->data = data;
}

void partXnnStoreArguments(PartXnn *x, MlirOperation partition) {
  closePool(x, &x->arguments.pools[0], PartFloat32);
  closePool(x, &x->arguments.pools[1], PartFloat16);
  PartXnnGraph *graph = &x->graph;
  uint32_t inputs =
      (uint32_t)mlirBlockGetNumArguments(partFirstBlock(partition));
  PartAttributes literals = {0};
  for (size_t i = 0; i < graph->values.count; ++i) {
    PartXnnValue *value = graph->values.items[i];
    if (value->isInput && value->data) {
      value->argument = inputs + (uint32_t)literals.count;
      PART_PUSH(&x->arena, &literals, literalOf(x, value));
    }
  }
  for (size_t i = 0; i < graph->values.count; ++i)
    if (graph->values.items[i]->isOutput)
      graph->values.items[i]->argument += (uint32_t)literals.count;
  graph->arguments += (uint32_t)literals.count;
  if (PART_XNN_NEEDS(
          x, graph->arguments <= PartXnnMaxExternals, PartReasonHardwareLimit,
          "it has %u inputs, constants and outputs, and the delegate "
          "takes at most %d",
          graph->arguments, PartXnnMaxExternals))
    partSetAttribute(partition, PART_ATTR_CONSTANT_ARGUMENTS,
                     mlirArrayAttrGet(x->torch->context,
                                      (intptr_t)literals.count,
                                      literals.items));
}
