#include "Runner/Probes.h"

#include "Attributes/Attributes.h"
#include "Runner/Entry.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Quantization.h"
#include "Torch/Semantics/Quantized.h"

MlirStringRef partProbeKey(PartArena *arena, MlirOperation op) {
  PartOrigin origin = partOriginOf(op);
  return origin.node.length
             ? origin.node
             : partRef(partFormat(arena, "%u:%u", origin.line, origin.column));
}

// One if it has several scales.
static double scaleOf(PartTorch *torch, MlirOperation conversion) {
  PartInts shape = partShapeOf(partTypeOf(torch, partOperand(conversion, 0)));
  PartQuantization quant;
  return partReadQuantization(torch, &torch->arena, conversion, &shape,
                              (PartConstantSource){0}, &quant) ||
                 quant.channelScales
             ? 1
             : quant.scale;
}

static bool isHandedOn(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  if (!partIsTensor(type) || !partArrayHolds(type->dtype))
    return false;
  MlirStringRef own = partProbeKey(&torch->arena, partDefiningOp(value));
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    PartRole role = partOpRole(torch, user);
    if (role != PartRoleFollowsProducer &&
        (role != PartRoleNode ||
         !partSame(partProbeKey(&torch->arena, user), own)))
      return true;
  }
  return false;
}

static void addProbes(PartProbed *probed, MlirOperation maker, PartOps makers) {
  PartTorch *torch = probed->torch;
  bool isQuantized = partIsQuantize(torch, maker);
  for (intptr_t i = 0; partResult(maker, i).ptr; ++i)
    if (isHandedOn(torch, partResult(maker, i)))
      PART_PUSH(&torch->arena, &probed->probes,
                (PartProbe){partResult(maker, i), makers.items[0], makers,
                            isQuantized,
                            .scale = isQuantized ? scaleOf(torch, maker) : 0});
}

// Returns whether `op` heads a bracket, whose q ops are then probed.
static bool probeBracket(PartProbed *probed, MlirOperation op,
                         PartPointerMap *isDone) {
  PartTorch *torch = probed->torch;
  PartUnit unit;
  if (partFindUnit(torch, op, &unit) ||
      !partIsQuantize(torch, PART_LAST(&unit.members)))
    return false;
  PartOps makers = unit.members;
  for (; makers.items[0].ptr != op.ptr; --makers.count)
    ++makers.items;
  for (size_t i = 0; i < makers.count; ++i) {
    partPointerMapAt(&torch->arena, isDone, makers.items[i].ptr)->index = true;
    if (partIsQuantize(torch, makers.items[i]))
      addProbes(probed, makers.items[i], makers);
  }
  return true;
}

static bool readsInput(const PartPointerMap *variables, MlirOperation op) {
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirOperation source = partDefiningOp(partOperand(op, i));
    if (!source.ptr || partPointerMapGet(variables, source.ptr).index)
      return true;
  }
  return mlirOperationGetNumRegions(op);
}

static void probeNodes(PartProbed *probed, bool joinsBrackets) {
  PartTorch *torch = probed->torch;
  PartPointerMap variables = {0}, isDone = {0};
  PART_FOR_OPS (op, partFirstBlock(probed->function)) {
    if (!readsInput(&variables, op))
      continue;
    partPointerMapAt(&torch->arena, &variables, op.ptr)->index = true;
    PartRole role = partOpRole(torch, op);
    if ((role != PartRoleNode && role != PartRoleFollowsProducer) ||
        partIsDequantize(torch, op) ||
        partPointerMapGet(&isDone, op.ptr).index ||
        (joinsBrackets && probeBracket(probed, op, &isDone)))
      continue;
    MlirOperation source = partDefiningOp(partOperand(op, 0));
    PartOps makers = {0};
    if (role == PartRoleFollowsProducer && source.ptr)
      PART_PUSH(&torch->arena, &makers, source);
    PART_PUSH(&torch->arena, &makers, op);
    if (!partPointerMapGet(&isDone, makers.items[0].ptr).index)
      addProbes(probed, op, makers);
  }
}

bool partProbe(PartTorch *torch, MlirOperation module, const char *function,
               bool joinsBrackets, PartProbed *out) {
  *out = (PartProbed){torch, .module = mlirOperationClone(module)};
  out->function = partChooseFunction(out->module, function);
  if (!out->function.ptr)
    return false;
  MlirBlock body = partFirstBlock(out->function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    out->inputCount +=
        !partArgumentAttribute(out->function, i, PART_ATTR_BUFFER).ptr;
  probeNodes(out, joinsBrackets);
  MlirOperation end = mlirBlockGetTerminator(body);
  size_t nodeCount = out->probes.count;
  PartValues results = {0};
  for (intptr_t i = 0; partOperand(end, i).ptr; ++i) {
    MlirOperation source = partDefiningOp(partOperand(end, i));
    double scale =
        partIsQuantizeOrDequantize(torch, source) ? scaleOf(torch, source) : 0;
    PART_PUSH(&torch->arena, &results, partOperand(end, i));
    PART_PUSH(&torch->arena, &out->probes,
              (PartProbe){partOperand(end, i),
                          .step = partIsQuantize(torch, source) ? 1 : scale,
                          scale, (size_t)i});
  }
  for (size_t i = 0; i < nodeCount; ++i) {
    out->probes.items[i].output = results.count;
    PART_PUSH(&torch->arena, &results, out->probes.items[i].value);
  }
  mlirOperationSetOperands(end, (intptr_t)results.count, results.items);
  mlirOperationSetInherentAttributeByName(out->function, partRef("res_attrs"),
                                          mlirAttributeGetNull());
  partFunctionUpdateType(&torch->arena, out->function);
  return true;
}

// Each forced value becomes a further input of `function`, a copy.
static void force(const PartProbed *probed, MlirOperation function,
                  const PartArray *forced, PartArena *arena,
                  PartArrays *inputs) {
  MlirBlock body = partFirstBlock(function);
  MlirOperation end = mlirBlockGetTerminator(body);
  MlirAttribute old = partGetAttribute(function, "arg_attrs");
  MlirContext context = probed->torch->context;
  PartAttributes attributes = {0};
  for (intptr_t i = 0; old.ptr && i < mlirArrayAttrGetNumElements(old); ++i)
    PART_PUSH(arena, &attributes, mlirArrayAttrGetElement(old, i));
  for (size_t i = 0, next = probed->inputCount; i < probed->probes.count; ++i) {
    if (!forced[i].data || !probed->probes.items[i].op.ptr)
      continue;
    intptr_t output = (intptr_t)probed->probes.items[i].output;
    MlirValue value = partOperand(end, output);
    mlirValueReplaceAllUsesOfWith(
        value, mlirBlockAddArgument(body, mlirValueGetType(value),
                                    mlirValueGetLocation(value)));
    mlirOperationSetOperand(end, output, value);
    PART_PUSH(arena, inputs, forced[i]);
    PART_LAST(inputs).name = partFormat(arena, "input_%zu", next++);
    PART_PUSH(arena, &attributes, mlirDictionaryAttrGet(context, 0, NULL));
  }
  if (old.ptr)
    partSetAttribute(function, "arg_attrs",
                     mlirArrayAttrGet(context, (intptr_t)attributes.count,
                                      attributes.items));
  partFunctionUpdateType(arena, function);
}

const PartArray *partRunProbed(const PartProbed *probed,
                               const PartRunOptions *options,
                               const PartArrays *inputs,
                               const PartArray *forced, PartArena *arena,
                               PartArrays *outStates) {
  MlirOperation copy = mlirOperationClone(probed->module);
  PartArrays given = {0}, outputs = {0};
  for (size_t i = 0; i < inputs->count; ++i)
    PART_PUSH(arena, &given, inputs->items[i]);
  PART_FOR_OPS (op, partFirstBlock(copy))
    if (forced &&
        partSame(partSymbolName(op), partSymbolName(probed->function)))
      force(probed, op, forced, arena, &given);
  bool succeeded = partRun(copy, options, &given, arena, &outputs);
  mlirOperationDestroy(copy);
  size_t count = probed->probes.count;
  PartArray *byOutput = PART_NEW(arena, PartArray, count + 1);
  PartArray *byProbe = PART_NEW(arena, PartArray, count + 1);
  *outStates = (PartArrays){0};
  for (size_t i = 0; i < outputs.count; ++i) {
    MlirStringRef name = partRef(outputs.items[i].name);
    int64_t index = 0;
    if (partConsume(&name, "output_") && partParseInt(name, &index))
      byOutput[index] = outputs.items[i];
    else
      PART_PUSH(arena, outStates, outputs.items[i]);
  }
  for (size_t i = 0; i < count; ++i)
    byProbe[i] = byOutput[probed->probes.items[i].output];
  return succeeded ? byProbe : NULL;
}
