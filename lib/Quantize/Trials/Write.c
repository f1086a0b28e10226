#include "Quantize/Trials/Write.h"

#include "Quantize/Numbers/Weights.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Semantics/Erase.h"
#include "Torch/Semantics/Gather.h"
#include "Torch/Semantics/Quantization.h"
#include "Torch/Semantics/Quantized.h"

#include <math.h>

typedef struct Writer {
  PartQuantizer *q;
  PartBuilder builder;
  const PartQuantNode *node;
  size_t nextInput;
  bool isTrial;
  PartArena scratch;
} Writer;

static MlirValue buildLiteral(Writer *w, PartDtype dtype, PartInts shape,
                              const void *items) {
  PartConstant constant = partConstantOver(&w->scratch, dtype, shape.count,
                                           shape.items, items, false);
  if (!w->isTrial)
    return partBuildLiteral(&w->builder, &constant);
  // A trial's literals repeat, and the context keeps one of each that is dense.
  PartTorch *torch = w->q->torch;
  MlirType type = partTensorType(torch, shape.count, shape.items, dtype);
  MlirOperation op =
      partBuildRaw(&w->builder, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  partSetAttribute(
      op, "value",
      mlirDenseElementsAttrRawBufferGet(
          partBuiltinTensorType(
              &shape, partTypeFromText(torch, partDtypeInfo(dtype)->mlirName)),
          (size_t)partConstantBytes(&constant), items));
  return partResult(op, 0);
}

static MlirValue buildInt(Writer *w, int64_t value) {
  return partBuildInt(&w->builder, value);
}

// Tensors

static bool isRoundedHere(PartQuantTensor *tensor) {
  return !tensor->isRounded && !partGroupOf(tensor)->site.isMuted;
}

static MlirValue roundTensor(PartBuilder *builder, MlirValue value,
                             void *tensor) {
  const PartQuantGroup *group = partGroupOf(tensor);
  return partBuildRounding(builder, value, group->precision, group->scale,
                           group->zeroPoint);
}

static MlirValue roundConstant(Writer *w, const PartConstant *floats,
                               const PartQuantGroup *group) {
  PartDtype dtype = group->precision == PartSchemeInt16 ? PartInt16 : PartInt8;
  PartQuantization quant = {dtype, group->scale, group->zeroPoint,
                            (int64_t)partLowest(dtype),
                            .high = (int64_t)partHighest(dtype)};
  PartInts shape = partShapeOfConstant(floats);
  size_t count = (size_t)partProduct(shape.items, 0, shape.count),
         width = partDtypeInfo(dtype)->bytes;
  float *items = PART_NEW(&w->scratch, float, count + 1);
  partGatherElements(floats, (char *)items);
  for (size_t i = 0; i < count; ++i)
    partStoreInteger(dtype, (char *)items + (i * width),
                     partQuantizeNumber(&quant, items[i]));
  return partBuildDequantize(&w->builder, buildLiteral(w, dtype, shape, items),
                             group->scale, group->zeroPoint);
}

// The node's inputs are its f32 operands, in their order.
static MlirValue mapInput(MlirValue value, void *userData) {
  Writer *w = userData;
  PartTorch *torch = w->q->torch;
  if (!partIsF32(torch, value) || w->nextInput == w->node->inputs.count)
    return value;
  PartQuantTensor *tensor = w->node->inputs.items[w->nextInput++];
  PartConstant floats;
  if (!isRoundedHere(tensor) || partIsDequantize(torch, partDefiningOp(value)))
    return value;
  // A trial leaves a table as it is, as rounding its rows comes to the same.
  if (partReadConstant(torch, &w->scratch, value, &floats))
    return w->isTrial && w->node->kind == PartQuantMove
               ? value
               : roundConstant(w, &floats, partGroupOf(tensor));
  if (!tensor->written[0].ptr)
    tensor->written[0] = roundTensor(&w->builder, value, tensor);
  return tensor->written[0];
}

// Layers

static MlirValue smooth(Writer *w, MlirValue x, const PartSmoothing *s) {
  PartInts shape = PART_INTS(w->node->weight->depth);
  float *inverses = PART_NEW(&w->scratch, float, (size_t)shape.items[0]);
  for (int64_t k = 0; k < shape.items[0]; ++k)
    inverses[k] = 1 / s->factors[k];
  MlirType type = mlirValueGetType(x);
  x = PART_BUILD(&w->builder, "aten.sub.Tensor", type, x,
                 buildLiteral(w, PartFloat32, shape, s->shifts));
  return PART_BUILD(&w->builder, "aten.mul.Tensor", type, x,
                    buildLiteral(w, PartFloat32, shape, inverses));
}

static MlirValue roundAtRunTime(Writer *w, MlirValue x) {
  PartTorch *torch = w->q->torch;
  PartInts rows = partShapeOf(partTypeOf(torch, x));
  rows.items[rows.count - 1] = 1;
  MlirType types[] = {
      partTensorType(torch, rows.count, rows.items, PartFloat64),
      partTensorType(torch, rows.count, rows.items, PartInt64)};
  MlirValue int8 = buildInt(w, partDtypeInfo(PartInt8)->scalarType),
            least = buildInt(w, INT8_MIN), most = buildInt(w, INT8_MAX),
            f32 = buildInt(w, partDtypeInfo(PartFloat32)->scalarType);
  MlirOperation chooser = partBuildOp(
      &w->builder,
      "quantized_decomposed.choose_qparams_per_token_asymmetric.default",
      PART_VALUES(x, int8), PART_COUNT(types), types);
  MlirValue scales = partResult(chooser, 0), zeros = partResult(chooser, 1);
  MlirValue steps = PART_BUILD(
      &w->builder, "quantized_decomposed.quantize_per_token.default",
      partTypeAs(torch, x, PartInt8), x, scales, zeros, least, most, int8);
  return PART_BUILD(
      &w->builder, "quantized_decomposed.dequantize_per_token.default",
      mlirValueGetType(x), steps, scales, zeros, least, most, int8, f32);
}

static MlirValue dequantizeWeight(Writer *w, MlirValue floats) {
  const PartQuantWeight *weight = w->node->weight;
  MlirValue steps =
      partBuildSteps(&w->builder, floats, PartInt8, weight->literal);
  if (weight->axis < 0)
    return partBuildDequantize(&w->builder, steps, weight->scales[0], 0);
  bool isInt4 = w->node->precision == PartSchemeInt4;
  PartInts shape =
      isInt4 ? PART_INTS(weight->rows, weight->depth / weight->groupSize)
             : PART_INTS(weight->rows);
  MlirValue scales = buildLiteral(w, PartFloat32, shape, weight->scales);
  MlirValue int8 = buildInt(w, partDtypeInfo(PartInt8)->scalarType);
  MlirValue least = buildInt(w, isInt4 ? -8 : -INT8_MAX),
            most = buildInt(w, isInt4 ? 7 : INT8_MAX);
  if (isInt4) {
    MlirValue block = partBuildInts(&w->builder, 2,
                                    (int64_t[]){1, weight->groupSize}),
              none = partBuildNone(&w->builder);
    return PART_BUILD(&w->builder, "torchao.dequantize_affine.default",
                      mlirValueGetType(floats), steps, block, scales, none,
                      int8, least, most);
  }
  MlirValue zeros =
      buildLiteral(w, PartInt64, shape,
                   PART_NEW(&w->scratch, int64_t, (size_t)weight->rows));
  return PART_BUILD(&w->builder,
                    "quantized_decomposed.dequantize_per_channel.default",
                    mlirValueGetType(floats), steps, scales, zeros,
                    buildInt(w, weight->axis), least, most, int8);
}

static void setArgument(Writer *w, MlirOperation op, const char *name,
                        MlirValue value) {
  mlirOperationSetOperand(
      op, partSchemaArgumentIndex(partOpInfo(w->q->torch, op)->schema, name),
      value);
}

// The interpreter would dequantize the whole table in each call.
static void lookUpSteps(Writer *w, MlirOperation op) {
  PartTorch *torch = w->q->torch;
  const PartQuantWeight *weight = w->node->weight;
  MlirValue result = partResult(op, 0), indices = partOperand(op, 1);
  PartInts shape = partShapeOf(partTypeOf(torch, result));
  shape.items[shape.count - 1] = 1;
  MlirValue steps = PART_BUILD(&w->builder, "aten.embedding.default",
                               partTypeAs(torch, result, PartInt8),
                               partBuildSteps(&w->builder, partOperand(op, 0),
                                              PartInt8, weight->literal),
                               indices);
  MlirValue scales = PART_BUILD(
      &w->builder, "aten.embedding.default",
      partTensorType(torch, shape.count, shape.items, PartFloat32),
      buildLiteral(w, PartFloat32, PART_INTS(weight->rows, 1), weight->scales),
      indices);
  mlirValueReplaceAllUsesOfWith(
      result, PART_BUILD(&w->builder, "aten.mul.Tensor",
                         mlirValueGetType(result), steps, scales));
}

// Each layer chooses scales for itself, so that none has to cross a border.
static void writeLayer(Writer *w, MlirOperation op) {
  const PartQuantNode *node = w->node;
  if (node->kind == PartQuantLinear && !partIsStatic(node->precision)) {
    const PartSmoothing *smoothing = partSmoothingOf(w->q, node);
    MlirValue x = partOperand(op, 0),
              *evened = &node->inputs.items[0]->written[1];
    if (smoothing)
      x = *evened = evened->ptr ? *evened : smooth(w, x, smoothing);
    mlirOperationSetOperand(op, 0, roundAtRunTime(w, x));
  }
  setArgument(w, op, "weight",
              dequantizeWeight(w, partArgument(w->q->torch, op, "weight")));
  if (node->bias)
    setArgument(w, op, "bias",
                buildLiteral(w, PartFloat32, PART_INTS(node->weight->rows),
                             w->q->takesStep[PartStepBiasCorrection]
                                 ? node->correctedBias
                                 : node->bias));
}

// Nodes

static bool roundsWeight(const PartQuantNode *node) {
  return node->weight && node->precision && !node->weight->site.isMuted;
}

bool partIsWritten(const PartQuantNode *node) {
  bool rounds = false;
  const PartQuantTensors *sides[] = {&node->inputs, &node->outputs};
  for (int side = 0; side < 2 && partIsStatic(node->precision); ++side)
    for (size_t i = 0; i < sides[side]->count; ++i)
      rounds |= isRoundedHere(sides[side]->items[i]);
  return rounds || roundsWeight(node);
}

static void writeNode(Writer *w, MlirOperation op) {
  const PartQuantNode *node = w->node;
  PartTorch *torch = w->q->torch;
  w->builder = partBuilderBefore(torch, op);
  w->nextInput = 0;
  if (partIsStatic(node->precision))
    op = partReplaceMapped(&w->builder, op, mapInput, w);
  if (roundsWeight(node) && w->isTrial && node->kind == PartQuantTable &&
      node->precision == PartSchemeDynamic)
    lookUpSteps(w, op);
  else if (roundsWeight(node))
    writeLayer(w, op);
  if (!partIsStatic(node->precision))
    return;
  if (node->last.ptr != node->op.ptr)
    op = mlirOpOperandGetOwner(mlirValueGetFirstUse(partResult(op, 0)));
  PartValues results = partTensorResults(torch, op);
  for (size_t i = 0, next = 0; i < results.count; ++i)
    if (partIsF32(torch, results.items[i]) &&
        mlirValueGetFirstUse(results.items[i]).ptr &&
        isRoundedHere(node->outputs.items[next++]))
      partInsertAfter(torch, results.items[i], roundTensor,
                      node->outputs.items[next - 1]);
}

static bool isLeftOver(MlirOperation op, void *torch) {
  return partOpRole(torch, op) != PartRoleNode;
}

void partWriteQuantized(PartQuantizer *q, const PartQuantMethod *method,
                        MlirOperation copy) {
  PartArena arena = {0};
  PartOps ops = {0};
  PartQuantNodes nodes = {0};
  MlirOperation twin = mlirBlockGetFirstOperation(partFirstBlock(copy));
  PART_FOR_OPS (op, partFirstBlock(method->function)) {
    PartQuantNode *node = partPointerMapGet(&q->nodesByOp, op.ptr).pointer;
    if (node && partIsWritten(node)) {
      PART_PUSH(&arena, &ops, twin);
      PART_PUSH(&arena, &nodes, node);
    }
    twin = mlirOperationGetNextInBlock(twin);
  }
  for (size_t i = 0; i < q->tensors.count; ++i)
    memset(q->tensors.items[i]->written, 0,
           sizeof q->tensors.items[i]->written);
  Writer w = {q, .isTrial = copy.ptr != method->function.ptr};
  for (size_t i = 0; i < ops.count; ++i) {
    w.node = nodes.items[i];
    writeNode(&w, ops.items[i]);
    partArenaRelease(&w.scratch);
  }
  if (!w.isTrial)
    partEraseDeadOps(q->torch, copy, isLeftOver, q->torch);
  partArenaRelease(&arena);
}
