#include "Support/IR.h"

static MlirBlock firstBlockFrom(MlirRegion region) {
  for (; region.ptr; region = mlirRegionGetNextInOperation(region)) {
    MlirBlock block = mlirRegionGetFirstBlock(region);
    if (block.ptr)
      return block;
  }
  return (MlirBlock){0};
}

MlirBlock partFirstBlock(MlirOperation op) {
  return firstBlockFrom(mlirOperationGetFirstRegion(op));
}

MlirBlock partNextBlock(MlirBlock block) {
  MlirBlock next = mlirBlockGetNextInRegion(block);
  if (next.ptr)
    return next;
  MlirRegion region = mlirBlockGetParentRegion(block);
  return firstBlockFrom(mlirRegionGetNextInOperation(region));
}

// The first op in `block` or in a later block of the same parent.
static MlirOperation firstOpFrom(MlirBlock block) {
  for (; block.ptr; block = partNextBlock(block)) {
    MlirOperation op = mlirBlockGetFirstOperation(block);
    if (op.ptr)
      return op;
  }
  return (MlirOperation){0};
}

MlirOperation partNextOp(MlirOperation root, MlirOperation op) {
  MlirOperation next = {0};
  if (mlirOperationGetNumRegions(op))
    next = firstOpFrom(partFirstBlock(op));
  while (!next.ptr && op.ptr != root.ptr) {
    next = mlirOperationGetNextInBlock(op);
    if (next.ptr)
      break;
    next = firstOpFrom(partNextBlock(mlirOperationGetBlock(op)));
    op = mlirOperationGetParentOperation(op);
  }
  return next;
}

void partCollectOps(PartArena *arena, MlirOperation root, PartOps *ops) {
  PART_FOR_NESTED_OPS (op, root)
    PART_PUSH(arena, ops, op);
}

MlirOperation partDefiningOp(MlirValue value) {
  return value.ptr && mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value)
                                                  : (MlirOperation){0};
}

MlirBlock partDefiningBlock(MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return op.ptr ? mlirOperationGetBlock(op) : mlirBlockArgumentGetOwner(value);
}

bool partIsUnused(MlirOperation op) {
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    if (mlirValueGetFirstUse(mlirOperationGetResult(op, i)).ptr)
      return false;
  return true;
}

MlirOperation partAncestorIn(MlirBlock block, MlirOperation op) {
  while (op.ptr && mlirOperationGetBlock(op).ptr != block.ptr)
    op = mlirOperationGetParentOperation(op);
  return op;
}

MlirAttribute partGetAttribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, partRef(name));
}

void partSetAttribute(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, partRef(name), value);
}

void partRemoveAttribute(MlirOperation op, const char *name) {
  if (mlirOperationGetDiscardableAttributeByName(op, partRef(name)).ptr)
    mlirOperationRemoveDiscardableAttributeByName(op, partRef(name));
}

MlirNamedAttribute partNamed(const char *name, MlirAttribute value) {
  MlirContext context = mlirAttributeGetContext(value);
  return mlirNamedAttributeGet(mlirIdentifierGet(context, partRef(name)),
                               value);
}

MlirStringRef partStringValue(MlirAttribute attribute) {
  if (attribute.ptr && mlirAttributeIsAString(attribute)) {
    MlirStringRef text = mlirStringAttrGetValue(attribute);
    return text.data ? text : partRef("");
  }
  if (attribute.ptr && mlirAttributeIsAFlatSymbolRef(attribute))
    return mlirFlatSymbolRefAttrGetValue(attribute);
  return (MlirStringRef){0};
}

MlirAttribute partDictionaryGet(MlirAttribute dictionary, MlirStringRef key) {
  if (!dictionary.ptr || !mlirAttributeIsADictionary(dictionary))
    return (MlirAttribute){0};
  return mlirDictionaryAttrGetElementByName(dictionary, key);
}

const char *partTypeText(PartArena *arena, MlirType type) {
  PartText text = {.arena = arena};
  mlirTypePrint(type, partTextCallback, &text);
  return partTextRef(&text).data;
}

MlirStringRef partSymbolName(MlirOperation symbol) {
  return partStringValue(partGetAttribute(symbol, "sym_name"));
}

MlirStringRef partCalleeName(MlirOperation call) {
  return partStringValue(partGetAttribute(call, "callee"));
}

bool partIsPrivate(MlirOperation symbol) {
  return partEquals(partStringValue(partGetAttribute(symbol, "sym_visibility")),
                    "private");
}

bool partIsDefinition(MlirOperation op) {
  return partOpIs(op, "func.func") && partFirstBlock(op).ptr;
}

MlirAttribute partArgumentAttribute(MlirOperation function, intptr_t index,
                                    const char *name) {
  MlirAttribute all = partGetAttribute(function, "arg_attrs");
  return all.ptr ? partDictionaryGet(mlirArrayAttrGetElement(all, index),
                                     partRef(name))
                 : all;
}

PartAttributes partArgumentAttributes(PartArena *arena,
                                      MlirOperation function) {
  MlirAttribute all = partGetAttribute(function, "arg_attrs");
  MlirAttribute none =
      mlirDictionaryAttrGet(mlirOperationGetContext(function), 0, NULL);
  PartAttributes dictionaries = {0};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(partFirstBlock(function));
       ++i)
    PART_PUSH(arena, &dictionaries,
              all.ptr ? mlirArrayAttrGetElement(all, i) : none);
  return dictionaries;
}

void partSetArgumentAttributes(MlirOperation function,
                               const PartAttributes *dictionaries) {
  bool hasAny = false;
  for (size_t i = 0; i < dictionaries->count; ++i)
    hasAny |= mlirDictionaryAttrGetNumElements(dictionaries->items[i]) > 0;
  mlirOperationSetInherentAttributeByName(
      function, partRef("arg_attrs"),
      hasAny
          ? mlirArrayAttrGet(mlirOperationGetContext(function),
                             (intptr_t)dictionaries->count, dictionaries->items)
          : mlirAttributeGetNull());
}

MlirAttribute partDictionaryWith(MlirAttribute dictionary, const char *name,
                                 MlirAttribute value) {
  PartArena arena = {0};
  PART_VECTOR(MlirNamedAttribute) entries = {0};
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(dictionary); ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(dictionary, i);
    if (!partEquals(mlirIdentifierStr(entry.name), name))
      PART_PUSH(&arena, &entries, entry);
  }
  if (value.ptr)
    PART_PUSH(&arena, &entries, partNamed(name, value));
  dictionary = mlirDictionaryAttrGet(mlirAttributeGetContext(dictionary),
                                     (intptr_t)entries.count, entries.items);
  partArenaRelease(&arena);
  return dictionary;
}

PartStringMap partFunctionsByName(PartArena *arena, MlirOperation module) {
  PartStringMap functions = {0};
  PART_FOR_OPS (op, partFirstBlock(module))
    if (partOpIs(op, "func.func"))
      partStringMapAt(arena, &functions, partSymbolName(op))->pointer = op.ptr;
  return functions;
}

MlirOperation partFunctionCreate(MlirLocation location, MlirStringRef name,
                                 bool isPrivate, MlirBlock body) {
  MlirContext context = mlirLocationGetContext(location);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirOperationState state =
      mlirOperationStateGet(partRef("func.func"), location);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation function = mlirOperationCreate(&state);
  partSetAttribute(function, "sym_name", mlirStringAttrGet(context, name));
  if (isPrivate)
    partSetAttribute(function, "sym_visibility",
                     mlirStringAttrGet(context, partRef("private")));
  return function;
}

void partFunctionUpdateType(PartArena *arena, MlirOperation function) {
  MlirBlock body = partFirstBlock(function);
  MlirOperation terminator = mlirBlockGetTerminator(body);
  intptr_t inputs = mlirBlockGetNumArguments(body);
  intptr_t results = mlirOperationGetNumOperands(terminator);
  MlirType *types = PART_NEW(arena, MlirType, (size_t)(inputs + results));
  for (intptr_t i = 0; i < inputs; ++i)
    types[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
  for (intptr_t i = 0; i < results; ++i)
    types[inputs + i] =
        mlirValueGetType(mlirOperationGetOperand(terminator, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), inputs,
                                      types, results, types + inputs);
  partSetAttribute(function, "function_type", mlirTypeAttrGet(type));
}

MlirOperation partReturnCreate(MlirLocation location,
                               const PartValues *values) {
  MlirOperationState state =
      mlirOperationStateGet(partRef("func.return"), location);
  if (values->count)
    mlirOperationStateAddOperands(&state, (intptr_t)values->count,
                                  values->items);
  return mlirOperationCreate(&state);
}

MlirOperation partCallCreate(MlirLocation location, MlirOperation function,
                             const PartValues *arguments) {
  MlirOperationState state =
      mlirOperationStateGet(partRef("func.call"), location);
  MlirType type =
      mlirTypeAttrGetValue(partGetAttribute(function, "function_type"));
  for (intptr_t i = 0, n = mlirFunctionTypeGetNumResults(type); i < n; ++i) {
    MlirType result = mlirFunctionTypeGetResult(type, i);
    mlirOperationStateAddResults(&state, 1, &result);
  }
  if (arguments->count)
    mlirOperationStateAddOperands(&state, (intptr_t)arguments->count,
                                  arguments->items);
  MlirOperation call = mlirOperationCreate(&state);
  MlirStringRef name = partSymbolName(function);
  partSetAttribute(
      call, "callee",
      mlirFlatSymbolRefAttrGet(mlirLocationGetContext(location), name));
  return call;
}
