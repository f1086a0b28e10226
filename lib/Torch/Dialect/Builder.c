#include "Torch/Dialect/Builder.h"

#include "Torch/Dialect/Dialect.h"

PartBuilder partBuilderBefore(PartTorch *torch, MlirOperation op) {
  return (PartBuilder){.torch = torch,
                       .block = mlirOperationGetBlock(op),
                       .before = op,
                       .location = mlirOperationGetLocation(op)};
}

void partBuilderInsert(PartBuilder *builder, MlirOperation op) {
  mlirBlockInsertOwnedOperationBefore(builder->block, builder->before, op);
  if (builder->created)
    PART_PUSH(&builder->torch->arena, builder->created, op);
}

MlirOperation partBuildRaw(PartBuilder *builder, const char *mlirName,
                           size_t operandCount, const MlirValue *operands,
                           size_t resultCount, const MlirType *results,
                           size_t regions) {
  MlirOperationState state =
      mlirOperationStateGet(partRef(mlirName), builder->location);
  if (operandCount)
    mlirOperationStateAddOperands(&state, (intptr_t)operandCount, operands);
  if (resultCount)
    mlirOperationStateAddResults(&state, (intptr_t)resultCount, results);
  for (size_t i = 0; i < regions; ++i) {
    MlirRegion region = mlirRegionCreate();
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  MlirOperation op = mlirOperationCreate(&state);
  partBuilderInsert(builder, op);
  return op;
}

static const char *mlirNameOf(PartTorch *torch, const char *name) {
  PartMapValue *known =
      partStringMapAt(&torch->arena, &torch->buildNames, partRef(name));
  if (!known->constant) {
    MlirStringRef bare = partRef(name);
    if (partEndsWith(bare, ".default"))
      bare.length -= strlen(".default");
    known->constant = partFormat(&torch->arena, "torch.%.*s", PART_SLICE(bare));
  }
  return known->constant;
}

MlirOperation partBuildOp(PartBuilder *builder, const char *name,
                          size_t operandCount, const MlirValue *operands,
                          size_t resultCount, const MlirType *results) {
  const char *mlirName = mlirNameOf(builder->torch, name);
  bool isDefined = partDialectDefines(partRef(mlirName), (intptr_t)operandCount,
                                      (intptr_t)resultCount);
  MlirOperation op =
      partBuildRaw(builder, isDefined ? mlirName : "torch.operator",
                   operandCount, operands, resultCount, results, 0);
  if (!isDefined)
    partSetAttribute(
        op, "name",
        mlirStringAttrGet(builder->torch->context, partRef(mlirName)));
  return op;
}

MlirValue partBuildValue(PartBuilder *builder, const char *name, MlirType type,
                         size_t operandCount, const MlirValue *operands) {
  enum { MaxArguments = 32 }; // ATen's longest schema has 24
  MlirValue complete[MaxArguments];
  size_t count = 0;
  MlirStringRef rest = partRef(partSchemaFind(partRef(name))->arguments);
  PartSchemaArgument argument;
  for (; count < MaxArguments && partSchemaNextArgument(&rest, &argument);
       ++count)
    complete[count] = count < operandCount && operands[count].ptr
                          ? operands[count]
                          : partBuildDefault(builder, &argument);
  return partResult(partBuildOp(builder, name, count, complete, 1, &type), 0);
}

// Where the builder remembers the value that `key` identifies; may be null.
static PartMapValue *remembered(PartBuilder *builder, const void *key,
                                size_t size) {
  if (!builder->constants)
    return NULL;
  return partStringMapAt(&builder->torch->arena, builder->constants,
                         mlirStringRefCreate(key, size));
}

// A shared value belongs to no one node, so it has no location.
static PartBuilder sharing(const PartBuilder *builder) {
  PartBuilder copy = *builder;
  if (builder->constants)
    copy.location = mlirLocationUnknownGet(builder->torch->context);
  return copy;
}

static MlirValue buildConstant(PartBuilder *builder, const char *mlirName,
                               const char *typeText, MlirAttribute value) {
  const void *key[] = {mlirName, value.ptr};
  PartMapValue *known = remembered(builder, (const void *)key, sizeof(key));
  if (known && known->constant)
    return (MlirValue){known->constant};
  MlirType type = partTypeFromText(builder->torch, typeText);
  PartBuilder shared = sharing(builder);
  MlirOperation op = partBuildRaw(&shared, mlirName, 0, NULL, 1, &type, 0);
  if (value.ptr)
    partSetAttribute(op, "value", value);
  if (known)
    known->constant = partResult(op, 0).ptr;
  return partResult(op, 0);
}

MlirValue partBuildNone(PartBuilder *builder) {
  return buildConstant(builder, "torch.constant.none", "!torch.none",
                       (MlirAttribute){0});
}

MlirValue partBuildInt(PartBuilder *builder, int64_t value) {
  return buildConstant(
      builder, "torch.constant.int", "!torch.int",
      mlirIntegerAttrGet(partTypeFromText(builder->torch, "i64"), value));
}

MlirValue partBuildFloat(PartBuilder *builder, double value) {
  MlirContext context = builder->torch->context;
  return buildConstant(
      builder, "torch.constant.float", "!torch.float",
      mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context), value));
}

MlirValue partBuildBool(PartBuilder *builder, bool value) {
  return buildConstant(builder, "torch.constant.bool", "!torch.bool",
                       mlirBoolAttrGet(builder->torch->context, value));
}

MlirValue partBuildString(PartBuilder *builder, MlirStringRef value) {
  return buildConstant(builder, "torch.constant.str", "!torch.str",
                       mlirStringAttrGet(builder->torch->context, value));
}

MlirValue partBuildDevice(PartBuilder *builder, MlirStringRef value) {
  return buildConstant(builder, "torch.constant.device", "!torch.Device",
                       mlirStringAttrGet(builder->torch->context, value));
}

static MlirValue buildList(PartBuilder *builder, MlirType type, size_t count,
                           const MlirValue *items) {
  return partResult(partBuildRaw(builder, "torch.prim.ListConstruct", count,
                                 items, 1, &type, 0),
                    0);
}

MlirValue partBuildList(PartBuilder *builder, const char *itemType,
                        size_t count, const MlirValue *items) {
  PartTorch *torch = builder->torch;
  MlirType type = partTypeFromText(
      torch, partFormat(&torch->arena, "!torch.list<%s>", itemType));
  bool isShared = builder->constants && strcmp(itemType, "int") == 0;
  for (size_t i = 0; isShared && i < count; ++i)
    isShared = partOpIs(partDefiningOp(items[i]), "torch.constant.int");
  if (!isShared)
    return buildList(builder, type, count, items);
  // Shared constants are told apart by their addresses.
  PartMapValue *known = remembered(builder, items, count * sizeof(*items));
  PartBuilder shared = sharing(builder);
  if (!known->constant)
    known->constant = buildList(&shared, type, count, items).ptr;
  return (MlirValue){known->constant};
}

MlirValue partBuildInts(PartBuilder *builder, size_t count,
                        const int64_t *values) {
  MlirValue *items = PART_NEW(&builder->torch->arena, MlirValue, count);
  for (size_t i = 0; i < count; ++i)
    items[i] = partBuildInt(builder, values[i]);
  return partBuildList(builder, "int", count, items);
}

static MlirValue buildScalarDefault(PartBuilder *builder, MlirStringRef text,
                                    MlirStringRef type) {
  int64_t integer = 0;
  double number = 0;
  if (partEquals(text, "True") || partEquals(text, "False"))
    return partBuildBool(builder, partEquals(text, "True"));
  if (partConsume(&text, "'"))
    return partBuildString(builder, partSplit(&text, '\''));
  if (!partStartsWith(type, "float") && partParseInt(text, &integer))
    return partBuildInt(builder, integer);
  if (partParseDouble(text, &number))
    return partBuildFloat(builder, number);
  return partBuildNone(builder);
}

MlirValue partBuildDefault(PartBuilder *builder,
                           const PartSchemaArgument *argument) {
  MlirStringRef text = argument->defaultValue, type = argument->type;
  if (!text.length)
    return (MlirValue){0};
  if (!partConsume(&text, "["))
    return buildScalarDefault(builder, text, type);
  PartArena *arena = &builder->torch->arena;
  PartValues items = {0};
  for (text = partSplit(&text, ']'); text.length;)
    PART_PUSH(arena, &items,
              buildScalarDefault(builder, partSplit(&text, ','), type));
  MlirStringRef item = partSplit(&type, '[');
  return partBuildList(builder,
                       partIsOneOf(item, "int float bool str")
                           ? partCopy(arena, item)
                           : "vtensor",
                       items.count, items.items);
}

MlirOperation partBuildUnpack(PartBuilder *builder, MlirValue list,
                              size_t count, const MlirType *types) {
  return partBuildRaw(builder, "torch.prim.ListUnpack", 1, &list, count, types,
                      0);
}

MlirValue partBuildSize(PartBuilder *builder, MlirValue tensor, int dim) {
  int64_t size = partTypeOf(builder->torch, tensor)->sizes[dim];
  if (size != PartDynamic)
    return partBuildInt(builder, size);
  return PART_BUILD(builder, "aten.size.int",
                    partTypeFromText(builder->torch, "!torch.int"), tensor,
                    partBuildInt(builder, dim));
}

MlirValue partBuildSizes(PartBuilder *builder, MlirValue tensor) {
  MlirValue sizes[PartMaxRank];
  int rank = partTypeOf(builder->torch, tensor)->rank;
  for (int dim = 0; dim < rank; ++dim)
    sizes[dim] = partBuildSize(builder, tensor, dim);
  return partBuildList(builder, "int", (size_t)rank, sizes);
}

MlirValue partBuildCast(PartBuilder *builder, MlirValue tensor,
                        PartDtype dtype) {
  const PartType *type = partTypeOf(builder->torch, tensor);
  if (type->dtype == dtype)
    return tensor;
  return PART_BUILD(
      builder, "aten._to_copy.default",
      partTensorType(builder->torch, type->rank, type->sizes, dtype), tensor,
      partBuildInt(builder, partDtypeInfo(dtype)->scalarType));
}

MlirOperation partBuildMapped(PartBuilder *builder, MlirOperation op,
                              MlirValue (*map)(MlirValue value, void *userData),
                              void *userData) {
  MlirOperation copy = mlirOperationClone(op);
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirOperation list = partListOp(partOperand(op, i));
    if (list.ptr) {
      list = mlirOperationClone(list);
      for (intptr_t j = 0; partOperand(list, j).ptr; ++j)
        mlirOperationSetOperand(list, j, map(partOperand(list, j), userData));
      partBuilderInsert(builder, list);
    }
    mlirOperationSetOperand(copy, i,
                            list.ptr ? partResult(list, 0)
                                     : map(partOperand(op, i), userData));
  }
  partBuilderInsert(builder, copy);
  return copy;
}

MlirValue partBuildStaticCast(PartBuilder *builder, MlirValue value,
                              MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(value), type))
    return value;
  return partResult(partBuildRaw(builder, "torch.tensor_static_info_cast", 1,
                                 &value, 1, &type, 0),
                    0);
}
