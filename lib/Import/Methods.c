#include "Import/Methods.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Import/Graph/Buffers.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/ConstantSet.h"

// Joining

typedef struct Joiner {
  PartTorch torch;
  PartStringMap written; // the names of buffers
  PartConstantSet weights;
  PartAttributes firsts; // the attribute of each of those
} Joiner;

static void shareWeight(Joiner *j, MlirOperation literal) {
  PartArena *arena = &j->torch.arena;
  PartConstant *constant = PART_NEW(arena, PartConstant, 1);
  MlirAttribute value = partGetAttribute(literal, "value");
  if (!mlirAttributeIsADenseResourceElements(value) ||
      !partReadConstant(&j->torch, arena, partResult(literal, 0), constant))
    return;
  size_t index = partConstantSetAdd(arena, &j->weights, constant);
  if (index == j->firsts.count)
    PART_PUSH(arena, &j->firsts, value);
  else if (mlirTypeEqual(mlirAttributeGetType(j->firsts.items[index]),
                         mlirAttributeGetType(value)))
    partSetAttribute(literal, "value", j->firsts.items[index]);
}

// It is empty unless the argument with these attributes is a buffer.
static MlirStringRef bufferName(MlirAttribute argument) {
  MlirStringRef name =
      partStringValue(partDictionaryGet(argument, partRef(PART_ATTR_BUFFER)));
  return name.data ? name : partRef("");
}

static void joinFunction(Joiner *j, MlirOperation function) {
  PartArena *arena = &j->torch.arena;
  PartOps ops = {0};
  PartStringMap own = {0}, reads = {0};
  PartAttributes arguments = partArgumentAttributes(arena, function);
  size_t given = arguments.count;
  for (size_t i = 0; i < given; ++i)
    partStringMapAt(arena, &own, bufferName(arguments.items[i]))->index = true;
  partCollectOps(arena, function, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    if (!partOpIs(op, "torch.vtensor.literal"))
      continue;
    shareWeight(j, op);
    MlirStringRef name = partOriginOf(op).node;
    if (!name.length || !partStringMapGet(&j->written, name).index ||
        partStringMapGet(&own, name).index)
      continue;
    PartMapValue *read = partStringMapAt(arena, &reads, name);
    if (read->constant) {
      mlirValueReplaceAllUsesOfWith(partResult(op, 0),
                                    (MlirValue){read->constant});
      mlirOperationDestroy(op);
      continue;
    }
    PartMutable buffer =
        partLiteralToMutable(&j->torch, partFirstBlock(function), op, name);
    read->constant = buffer.contents.ptr;
    PART_PUSH(arena, &arguments, buffer.attributes);
  }
  if (arguments.count == given)
    return;
  partFunctionUpdateType(arena, function);
  partSetArgumentAttributes(function, &arguments);
}

static bool isProgram(MlirOperation op) {
  return partIsPublicFunction(op) && !partNextBlock(partFirstBlock(op)).ptr;
}

void partJoinMethods(MlirOperation module) {
  Joiner j = {.torch = partTorchCreate(module)};
  size_t programs = 0;
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (!isProgram(op))
      continue;
    ++programs;
    PartAttributes arguments = partArgumentAttributes(&j.torch.arena, op);
    for (size_t i = 0; i < arguments.count; ++i)
      partStringMapAt(&j.torch.arena, &j.written,
                      bufferName(arguments.items[i]))
          ->index = true;
  }
  PART_FOR_OPS (op, partFirstBlock(module))
    if (programs > 1 && isProgram(op))
      joinFunction(&j, op);
  partTorchDestroy(&j.torch);
}

// Adding

// The runtime reads a name up to its first zero.
static bool checkName(const PartStringMap *functions, MlirStringRef name,
                      MlirLocation place) {
  if (!name.length || memchr(name.data, 0, name.length))
    return partError(place, "a method needs a name, with no zero byte in it");
  return !partStringMapGet(functions, name).pointer ||
         partError(place, "there is a method or function named '%.*s' already",
                   PART_SLICE(name));
}

// A program's other functions get its name in front of theirs.
static MlirStringRef newName(PartArena *arena, MlirStringRef name,
                             MlirOperation function) {
  return partIsPublicFunction(function)
             ? name
             : partRef(partFormat(arena, "%.*s.%.*s", PART_SLICE(name),
                                  PART_SLICE(partSymbolName(function))));
}

static bool checkSource(PartArena *arena, MlirOperation module,
                        MlirStringRef name, MlirOperation source,
                        MlirLocation place) {
  // A partition pass may have folded the buffers that methods share.
  if (partGetAttribute(module, PART_ATTR_PARTITIONS).ptr ||
      partGetAttribute(source, PART_ATTR_PARTITIONS).ptr)
    return partError(place,
                     "the method '%.*s' cannot be added after partitioning; "
                     "join the models first, and partition them together",
                     PART_SLICE(name));
  size_t programs = 0;
  PART_FOR_OPS (op, partFirstBlock(source)) {
    if (!partOpIs(op, "func.func"))
      return partError(place,
                       "the method '%.*s' holds a %.*s, and not only "
                       "functions",
                       PART_SLICE(name), PART_SLICE(partOpName(op)));
    programs += partIsPublicFunction(op);
  }
  if (programs != 1)
    return partError(place,
                     "the method '%.*s' needs one program, and this holds %zu",
                     PART_SLICE(name), programs);
  PartStringMap functions = partFunctionsByName(arena, module);
  PART_FOR_OPS (op, partFirstBlock(source))
    if (partIsDefinition(op) &&
        !checkName(&functions, newName(arena, name, op), place))
      return false;
  return true;
}

static void moveFunctions(PartArena *arena, MlirOperation module,
                          MlirStringRef name, MlirOperation source) {
  MlirContext context = mlirOperationGetContext(module);
  PartStringMap moved = partFunctionsByName(arena, source),
                present = partFunctionsByName(arena, module);
  PART_FOR_NESTED_OPS (op, source) {
    if (!partOpIs(op, "func.call"))
      continue;
    MlirOperation callee = {
        partStringMapGet(&moved, partCalleeName(op)).pointer};
    if (partIsDefinition(callee))
      partSetAttribute(
          op, "callee",
          mlirFlatSymbolRefAttrGet(context, newName(arena, name, callee)));
  }
  for (MlirOperation op = mlirBlockGetFirstOperation(partFirstBlock(source)),
                     next;
       op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    // A declaration keeps its name, which is defined elsewhere.
    if (partIsDefinition(op))
      partSetAttribute(op, "sym_name",
                       mlirStringAttrGet(context, newName(arena, name, op)));
    else if (partStringMapGet(&present, partSymbolName(op)).pointer)
      continue;
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(partFirstBlock(module), op);
  }
}

bool partAddMethod(MlirOperation module, MlirStringRef name,
                   MlirOperation source, MlirLocation place) {
  PartArena arena = {0};
  bool succeeded = checkSource(&arena, module, name, source, place);
  if (succeeded) {
    moveFunctions(&arena, module, name, source);
    partJoinMethods(module);
  }
  partArenaRelease(&arena);
  return succeeded;
}

// Constant methods

// Null unless `text` is a number or a bool.
static MlirValue buildItem(PartBuilder *builder, MlirStringRef text) {
  int64_t integer = 0;
  double real = 0;
  if (partIsOneOf(text, "true True false False"))
    return partBuildBool(builder, partIsOneOf(text, "true True"));
  if (partParseInt(text, &integer))
    return partBuildInt(builder, integer);
  // An integer that is too large must not become a float.
  const char *copy = partCopy(&builder->torch->arena, text);
  return copy[strspn(copy, "+-0123456789")] && partParseDouble(text, &real)
             ? partBuildFloat(builder, real)
             : (MlirValue){0};
}

static bool buildItems(PartBuilder *builder, MlirStringRef name,
                       MlirStringRef value) {
  PartValues items = {0};
  MlirStringRef rest = partTrim(value);
  bool isList = partEndsWith(rest, "]") && partConsume(&rest, "[");
  rest.length -= isList;
  while (partTrim(rest).length || (!isList && !items.count)) {
    MlirStringRef text = partTrim(partSplit(&rest, ','));
    PART_PUSH(&builder->torch->arena, &items, buildItem(builder, text));
    if (!PART_LAST(&items).ptr)
      return partError(builder->location,
                       "the constant method '%.*s' cannot return '%.*s'; give "
                       "an int64, a float, true or false, or a list of them "
                       "such as [1,2]",
                       PART_SLICE(name), PART_SLICE(text));
  }
  partBuilderInsert(builder, partReturnCreate(builder->location, &items));
  return true;
}

bool partAddConstantMethod(MlirOperation module, MlirStringRef name,
                           MlirStringRef value) {
  PartTorch torch = partTorchCreate(module);
  PartBuilder builder = {&torch, mlirBlockCreate(0, NULL, NULL),
                         .location = mlirLocationUnknownGet(torch.context)};
  MlirOperation function =
      partFunctionCreate(builder.location, name, false, builder.block);
  PartStringMap functions = partFunctionsByName(&torch.arena, module);
  bool succeeded = checkName(&functions, name, builder.location) &&
                   buildItems(&builder, name, value);
  if (succeeded) {
    partFunctionUpdateType(&torch.arena, function);
    mlirBlockAppendOwnedOperation(partFirstBlock(module), function);
  } else {
    mlirOperationDestroy(function);
  }
  partTorchDestroy(&torch);
  return succeeded;
}
