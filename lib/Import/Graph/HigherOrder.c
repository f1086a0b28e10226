#include "Import/Graph/HigherOrder.h"

#include "Import/Alias/Alias.h"
#include "Import/Graph/Arguments.h"
#include "Import/Graph/CustomOps.h"
#include "Import/Graph/Dispatch.h"

static const PartJson *argumentAt(const PartJson *node, size_t index) {
  return partJsonGet(partJsonAt(partJsonGet(node, "inputs"), index), "arg");
}

static const PartJson *graphAt(const PartJson *node, size_t index) {
  return partJsonGet(partJsonGet(argumentAt(node, index), "as_graph"), "graph");
}

// The slots of the arguments from `first` on that are not graphs.
static bool operandsFrom(PartScope *scope, const PartJson *node, size_t first,
                         PartSlots *out) {
  for (size_t i = first; argumentAt(node, i); ++i)
    if (!graphAt(node, i) && !partScopeSlots(scope, argumentAt(node, i), out))
      return false;
  return true;
}

static bool readAll(PartScope *scope, const PartSlots *slots, PartValues *out) {
  for (size_t i = 0; i < slots->count; ++i) {
    PART_PUSH(scope->importer->arena, out,
              partSlotRead(scope, slots->items[i]));
    if (!PART_LAST(out).ptr)
      return false;
  }
  return true;
}

static bool flattenOutputs(PartImporter *importer, const PartJson *node,
                           PartReferences *out) {
  PART_FOR_JSON(output, partJsonGet(node, "outputs")) {
    if (!partFlattenArgument(importer, output, out))
      return false;
  }
  return true;
}

// Reads the operands from `first` on, and defines the node's results.
static bool readNode(PartScope *scope, const PartJson *node, size_t first,
                     PartValues *operands, PartResults *out) {
  PartSlots slots = {0};
  PartReferences outputs = {0};
  return operandsFrom(scope, node, first, &slots) &&
         readAll(scope, &slots, operands) &&
         flattenOutputs(scope->importer, node, &outputs) &&
         partDefineResults(scope, &outputs, out);
}

// The two sides of a branch or a loop may know different sizes.
static bool conform(PartImporter *importer, PartBuilder *builder,
                    MlirValue *value, MlirType type) {
  const PartType *from = partTypeOf(builder->torch, *value);
  const PartType *to = partTypeInfo(builder->torch, type);
  if (from == to)
    return true;
  bool fits = partIsTensor(from) && partIsTensor(to) &&
              from->dtype == to->dtype && from->rank == to->rank;
  for (int i = 0; fits && i < from->rank; ++i)
    fits = from->sizes[i] == to->sizes[i] || from->sizes[i] == PartDynamic ||
           to->sizes[i] == PartDynamic;
  if (!fits)
    return partImportFail(importer, "a graph gets or gives %s in place of %s",
                          partTypeText(importer->arena, from->type),
                          partTypeText(importer->arena, type));
  *value = partBuildStaticCast(builder, *value, type);
  return true;
}

static bool conformAll(PartImporter *importer, PartBuilder *builder,
                       PartValues *values, const PartTypes *types) {
  if (values->count != types->count)
    return partImportFail(importer, "a graph gets or gives %zu values, not %zu",
                          values->count, types->count);
  for (size_t i = 0; i < values->count; ++i)
    if (!conform(importer, builder, &values->items[i], types->items[i]))
      return false;
  return true;
}

static bool outputSlots(PartScope *inner, PartSlots *out) {
  PART_FOR_JSON(output, partJsonGet(inner->graph, "outputs")) {
    if (!partScopeSlots(inner, output, out))
      return false;
  }
  return true;
}

// Imports `graph` into the block of `builder`. Its inputs are `captured`, or,
// if that is null, become arguments of the block.
static bool importBody(PartScope *outer, const PartJson *graph,
                       PartBuilder *builder, const PartValues *captured,
                       PartValues *results) {
  PartImporter *importer = outer->importer;
  const PartJson *inputs = partJsonGet(graph, "inputs");
  if (!inputs || (captured && captured->count != partJsonCount(inputs)))
    return partImportFail(importer, "a graph is missing, or does not have one "
                                    "input for each operand");
  PartScope inner = partScopeCreate(importer, graph, builder);
  inner.autocast = outer->autocast;
  PartSlots slots = {0}, outputs = {0};
  for (size_t i = 0; i < partJsonCount(inputs); ++i) {
    PartSlot *slot =
        partScopeDefine(&inner, partJsonChoice(partJsonAt(inputs, i)));
    if (!slot)
      return false;
    slot->value = captured ? captured->items[i]
                           : mlirBlockAddArgument(builder->block, slot->type,
                                                  builder->location);
    if (!conform(importer, builder, &slot->value, slot->type))
      return false;
    slot->first = slot->value;
    slot->isInput = true;
    PART_PUSH(importer->arena, &slots, slot);
  }
  if (!partImportNodes(&inner) || !outputSlots(&inner, &outputs))
    return false;
  for (size_t i = 0; i < slots.count; ++i)
    if (partSlotRead(&inner, slots.items[i]).ptr != slots.items[i]->first.ptr)
      return partImportFailToFunctionalize(
          importer, "a graph inside this node writes to its input");
  return readAll(&inner, &outputs, results);
}

// A builder for a new block, which `region` owns unless it is null.
static PartBuilder blockBuilder(const PartBuilder *outer, MlirRegion region) {
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  if (region.ptr)
    mlirRegionAppendOwnedBlock(region, block);
  return (PartBuilder){.torch = outer->torch,
                       .block = block,
                       .location = outer->location,
                       .constants =
                           PART_NEW(&outer->torch->arena, PartStringMap, 1)};
}

static MlirValue toBool(PartImporter *importer, PartBuilder *builder,
                        MlirValue value) {
  const PartType *type = partTypeOf(builder->torch, value);
  MlirType truth = partTypeFromText(builder->torch, "!torch.bool");
  if (type->kind == PartTypeBool)
    return value;
  if (type->kind == PartTypeInt)
    return PART_BUILD(builder, "aten.Bool.int", truth, value);
  if (partIsTensor(type))
    return PART_BUILD(builder, "aten.Bool.Tensor", truth, value);
  partImportFail(importer, "the condition is not a tensor or a bool");
  return (MlirValue){0};
}

static bool importCond(PartScope *scope, const PartJson *node) {
  PartImporter *importer = scope->importer;
  MlirValue predicate =
      partImportArgument(scope, argumentAt(node, 0), partRef(""));
  predicate = toBool(importer, scope->builder, predicate);
  PartValues operands = {0};
  PartResults results = {0};
  if (!predicate.ptr || !readNode(scope, node, 3, &operands, &results))
    return false;
  MlirOperation op =
      partBuildRaw(scope->builder, "torch.prim.If", 1, &predicate,
                   results.types.count, results.types.items, 2);
  for (size_t i = 0; i < 2; ++i) {
    PartBuilder branch =
        blockBuilder(scope->builder, mlirOperationGetRegion(op, (intptr_t)i));
    PartValues yielded = {0};
    if (!importBody(scope, graphAt(node, i + 1), &branch, &operands,
                    &yielded) ||
        !conformAll(importer, &branch, &yielded, &results.types))
      return false;
    partBuildRaw(&branch, "torch.prim.If.yield", yielded.count, yielded.items,
                 0, NULL, 0);
  }
  partGiveResults(&results, op);
  return true;
}

static MlirOperation importFunction(PartScope *scope, const PartJson *graph,
                                    const char *role, size_t index) {
  PartImporter *importer = scope->importer;
  PartBuilder builder = blockBuilder(scope->builder, (MlirRegion){0});
  const char *name =
      partFormat(importer->arena, "while_loop_%s_graph_%zu", role, index);
  MlirOperation function =
      partFunctionCreate(builder.location, partRef(name), true, builder.block);
  PART_PUSH(importer->arena, &importer->functions, function);
  PartValues results = {0};
  if (!importBody(scope, graph, &builder, NULL, &results))
    return (MlirOperation){0};
  partBuilderInsert(&builder, partReturnCreate(builder.location, &results));
  partFunctionUpdateType(importer->arena, function);
  partEraseSpareViews(importer, function);
  return function;
}

// Calls `function` on `carried`, then the rest of `operands`, and replaces
// `carried` with its results.
static bool call(PartImporter *importer, PartBuilder *builder,
                 MlirOperation function, PartValues *carried,
                 const PartValues *operands) {
  PartValues arguments = {0};
  PartTypes types = {0};
  for (size_t i = 0; i < operands->count; ++i)
    PART_PUSH(importer->arena, &arguments,
              i < carried->count ? carried->items[i] : operands->items[i]);
  MlirBlock body = partFirstBlock(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    PART_PUSH(importer->arena, &types,
              mlirValueGetType(mlirBlockGetArgument(body, i)));
  if (!conformAll(importer, builder, &arguments, &types))
    return false;
  MlirOperation op = partCallCreate(builder->location, function, &arguments);
  partBuilderInsert(builder, op);
  *carried = (PartValues){0};
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    PART_PUSH(importer->arena, carried, partResult(op, i));
  return true;
}

// Appends whether to go on with `carried`, then `carried` itself.
static bool testLoop(PartImporter *importer, PartBuilder *builder,
                     MlirOperation condition, const PartValues *carried,
                     const PartValues *operands, PartValues *out) {
  PartValues answer = *carried;
  if (!call(importer, builder, condition, &answer, operands))
    return false;
  MlirValue goesOn = toBool(
      importer, builder, answer.count == 1 ? answer.items[0] : (MlirValue){0});
  PART_PUSH(importer->arena, out, goesOn);
  for (size_t i = 0; i < carried->count; ++i)
    PART_PUSH(importer->arena, out, carried->items[i]);
  return goesOn.ptr;
}

static bool importWhileLoop(PartScope *scope, const PartJson *node) {
  PartImporter *importer = scope->importer;
  PartBuilder *builder = scope->builder;
  PartValues operands = {0}, first = {0}, next = {0}, carried = {0};
  PartResults results = {0};
  if (!readNode(scope, node, 2, &operands, &results))
    return false;
  size_t index = importer->loopCount++;
  MlirOperation condition =
      importFunction(scope, graphAt(node, 0), "cond", index);
  MlirOperation body = importFunction(scope, graphAt(node, 1), "body", index);
  for (size_t i = 0; i < results.types.count && i < operands.count; ++i)
    PART_PUSH(importer->arena, &carried, operands.items[i]);
  PART_PUSH(importer->arena, &first, partBuildInt(builder, INT64_MAX));
  if (!condition.ptr || !body.ptr ||
      !conformAll(importer, builder, &carried, &results.types) ||
      !testLoop(importer, builder, condition, &carried, &operands, &first))
    return false;
  MlirOperation op =
      partBuildRaw(builder, "torch.prim.Loop", first.count, first.items,
                   results.types.count, results.types.items, 1);
  PartBuilder step = blockBuilder(builder, mlirOperationGetRegion(op, 0));
  mlirBlockAddArgument(step.block, mlirValueGetType(first.items[0]),
                       step.location);
  for (size_t i = 0; i < carried.count; ++i)
    carried.items[i] =
        mlirBlockAddArgument(step.block, results.types.items[i], step.location);
  if (!call(importer, &step, body, &carried, &operands) ||
      !conformAll(importer, &step, &carried, &results.types) ||
      !testLoop(importer, &step, condition, &carried, &operands, &next))
    return false;
  partBuildRaw(&step, "torch.prim.Loop.condition", next.count, next.items, 0,
               NULL, 0);
  partGiveResults(&results, op);
  return true;
}

// The graph's names become further names for the caller's tensors, so that its
// views and writes are the caller's.
static bool inlineGraph(PartScope *scope, const PartJson *node, size_t at,
                        PartDtype autocast) {
  PartImporter *importer = scope->importer;
  PartScope inner =
      partScopeCreate(importer, graphAt(node, at), scope->builder);
  inner.autocast = autocast;
  const PartJson *inputs = partJsonGet(inner.graph, "inputs");
  PartSlots operands = {0}, results = {0};
  PartReferences outputs = {0};
  if (!operandsFrom(scope, node, at + 1, &operands) ||
      !flattenOutputs(importer, node, &outputs))
    return false;
  if (!inputs || operands.count != partJsonCount(inputs))
    return partImportFail(importer, "a graph is missing, or does not have one "
                                    "input for each operand");
  for (size_t i = 0; i < operands.count; ++i)
    if (!partScopeBind(&inner, partJsonChoice(partJsonAt(inputs, i)),
                       operands.items[i]))
      return false;
  if (!partImportNodes(&inner) || !outputSlots(&inner, &results))
    return false;
  for (size_t i = 0; i < outputs.count; ++i) {
    if (!partReferenceName(outputs.items[i]).length)
      continue;
    if (i >= results.count)
      return partImportFail(importer, "its graph gives too few values");
    if (!partScopeBind(scope, outputs.items[i], results.items[i]))
      return false;
  }
  return true;
}

static bool importGradMode(PartScope *scope, const PartJson *node) {
  return inlineGraph(scope, node, 1, scope->autocast);
}

// The arguments are device, dtype, enabled and cache_enabled.
static bool importAutocast(PartScope *scope, const PartJson *node) {
  PartDtype dtype = PartDtypeUnknown;
  if (partJsonIsTrue(partJsonChoice(argumentAt(node, 2)))) {
    int64_t code = 0;
    partJsonInteger(partJsonChoice(argumentAt(node, 1)), &code);
    dtype = code ? partDtypeFromArchiveCode(code) : PartBFloat16;
  }
  return inlineGraph(scope, node, 4, dtype);
}

// Any other, such as map_impl or scan, keeps its graphs as regions.
static bool importOpaque(PartScope *scope, const PartJson *node,
                         MlirStringRef name) {
  PartImporter *importer = scope->importer;
  PartValues operands = {0};
  PartResults results = {0};
  if (!readNode(scope, node, 0, &operands, &results))
    return false;
  PartReferences graphs = {0};
  for (size_t i = 0; argumentAt(node, i); ++i)
    if (graphAt(node, i))
      PART_PUSH(importer->arena, &graphs, graphAt(node, i));
  MlirOperation op = partBuildRaw(
      scope->builder, "torch.operator", operands.count, operands.items,
      results.types.count, results.types.items, graphs.count);
  name = partRef(
      partFormat(importer->arena, "torch.higher_order.%.*s", PART_SLICE(name)));
  partSetAttribute(op, "name",
                   mlirStringAttrGet(importer->torch.context, name));
  for (size_t i = 0; i < graphs.count; ++i) {
    PartBuilder body =
        blockBuilder(scope->builder, mlirOperationGetRegion(op, (intptr_t)i));
    PartValues yielded = {0};
    if (!importBody(scope, graphs.items[i], &body, NULL, &yielded))
      return false;
    partBuildRaw(&body, "torch.operator_terminator", yielded.count,
                 yielded.items, 0, NULL, 0);
  }
  partGiveResults(&results, op);
  return true;
}

bool partImportHigherOrder(PartScope *scope, const PartJson *node,
                           MlirStringRef name) {
  static const struct {
    const char *name;
    bool (*import)(PartScope *, const PartJson *);
  } Operators[] = {
      {"cond", importCond},
      {"while_loop", importWhileLoop},
      {"wrap_with_set_grad_enabled", importGradMode},
      {"wrap_with_autocast", importAutocast},
  };
  for (size_t i = 0; i < PART_COUNT(Operators); ++i)
    if (partEquals(name, Operators[i].name))
      return Operators[i].import(scope, node);
  if (partStartsWith(name, "auto_functionalized") &&
      partWritesWholeTensors(node))
    return partImportAutoFunctionalized(scope, node);
  return importOpaque(scope, node, name);
}
