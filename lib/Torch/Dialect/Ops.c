// Names, roles and operands of ops.
#include "Torch/Dialect/Torch.h"

#include "Bridge/Bridge.h"

static const struct {
  const char *pattern;
  PartRole role;
} Roles[] = {
    {"torch.constant.*", PartRoleConstant},
    {"torch.vtensor.literal", PartRoleConstant},
    {"torch.symbolic_int", PartRoleConstant},
    {"torch.prim.ListConstruct", PartRoleFollowsUsers},
    {"torch.prim.TupleConstruct", PartRoleFollowsUsers},
    {"torch.prim.NumToTensor.Scalar", PartRoleFollowsUsers},
    {"torch.aten.Bool.Tensor", PartRoleFollowsUsers},
    {"torch.derefine", PartRoleFollowsUsers},
    {"torch.tensor_static_info_cast", PartRoleFollowsUsers},
    {"torch.prim.ListUnpack", PartRoleFollowsProducer},
    {"torch.prim.TupleUnpack", PartRoleFollowsProducer},
    {"torch.aten.__getitem__.t", PartRoleFollowsProducer},
    {"torch.bind_symbolic_shape", PartRoleFollowsProducer},
    {"torch_c.to_*", PartRoleConversion},
    {"torch_c.from_*", PartRoleConversion},
    {"torch.copy.to_*", PartRoleStateAccess},
    {"torch.overwrite.tensor.contents", PartRoleStateAccess},
    {"torch.tensor.literal", PartRoleStateAccess},
    {"func.call", PartRoleCall},
};

static const struct {
  const char *spelling, *name;
} Synonyms[] = {
    {"prim.If.default", "higher_order.cond"},
    {"prim.Loop.default", "higher_order.while_loop"},
    {"higher_order.cond.default", "higher_order.cond"},
    {"higher_order.while_loop.default", "higher_order.while_loop"},
    {"aten.size.int", "aten.sym_size.int"},
    {"aten.numel.default", "aten.sym_numel.default"},
    {"dim_order_ops._to_dim_order_copy.default", "aten._to_copy.default"},
    {"dim_order_ops._clone_dim_order.default", "aten.clone.default"},
    {"dim_order_ops._empty_dim_order.default", "aten.empty.memory_format"},
    {"_to_dim_order_copy", "aten._to_copy.default"},
    {"_clone_dim_order", "aten.clone.default"},
    {"_empty_dim_order", "aten.empty.memory_format"},
};

// `namespace.op.overload`, from any prefix and with or without `.default`.
static const char *pytorchName(PartArena *arena, MlirStringRef spelling) {
  if (!partConsume(&spelling, "executorch.exir.dialects.edge._ops.") &&
      !partConsume(&spelling, "torch.ops."))
    partConsume(&spelling, "torch.");
  MlirStringRef rest = spelling;
  bool usesColons = partContains(spelling, partRef("::"));
  MlirStringRef space = partSplit(&rest, usesColons ? ':' : '.');
  partConsume(&rest, ":");
  const char *name = partCopy(arena, spelling);
  if (rest.length)
    name = partFormat(arena, "%.*s.%.*s%s", PART_SLICE(space), PART_SLICE(rest),
                      partContains(rest, partRef(".")) ? "" : ".default");
  for (size_t i = 0; i < PART_COUNT(Synonyms); ++i)
    if (strcmp(name, Synonyms[i].spelling) == 0)
      return Synonyms[i].name;
  return name;
}

const char *partOpKey(PartArena *arena, MlirStringRef spelling) {
  const char *name = pytorchName(arena, spelling);
  const char *suffix = strstr(name, "_copy.");
  if (!suffix)
    return name;
  const char *view = partFormat(arena, "%.*s%s", (int)(suffix - name), name,
                                suffix + strlen("_copy"));
  const PartSchema *schema = partSchemaFind(partRef(view));
  return schema && (schema->flags & PartSchemaAliases) ? view : name;
}

static const char KnownPure[] = "stablehlo.* chlo.* onnx.*";
static const char KnownEffects[] =
    "stablehlo.custom_call stablehlo.send stablehlo.recv stablehlo.*feed "
    "stablehlo.rng stablehlo.all_* stablehlo.collective_* stablehlo.async_* "
    "stablehlo.reduce_scatter stablehlo.composite onnx.Random* onnx.Bernoulli "
    "onnx.Multinomial onnx.Dropout onnx.Custom onnx.Print*";
static const char KnownConstants[] =
    "stablehlo.constant chlo.constant onnx.Constant onnx.NoValue";

static bool isAmong(MlirStringRef name, const char *known,
                    MlirAttribute declared) {
  for (MlirStringRef rest = partRef(known); rest.length;)
    if (partMatchesWildcard(name, partSplit(&rest, ' ')))
      return true;
  for (intptr_t i = 0; declared.ptr && mlirAttributeIsAArray(declared) &&
                       i < mlirArrayAttrGetNumElements(declared);
       ++i)
    if (partMatchesWildcard(
            name, partStringValue(mlirArrayAttrGetElement(declared, i))))
      return true;
  return false;
}

void partDeclareOps(PartTorch *torch, MlirAttribute pure,
                    MlirAttribute constants) {
  if (pure.ptr != torch->pureOps.ptr || constants.ptr != torch->constantOps.ptr)
    torch->opInfos = (PartPointerMap){0};
  torch->pureOps = pure;
  torch->constantOps = constants;
}

static PartOpInfo *describe(PartTorch *torch, MlirOperation op,
                            MlirStringRef mlirName) {
  PartArena *arena = &torch->arena;
  PartOpInfo *info = PART_NEW(arena, PartOpInfo, 1);
  info->kind = torch->opKindCount++;
  info->name = info->key = info->mlirName = partCopy(arena, mlirName);
  info->isTorch = partStartsWith(partOpName(op), "torch.");
  if (info->isTorch) {
    info->name = pytorchName(arena, mlirName);
    info->key = partOpKey(arena, mlirName);
    info->schema = partSchemaFind(partRef(info->name));
  }
  bool isKnownToAct = isAmong(mlirName, KnownEffects, (MlirAttribute){0});
  info->isPure =
      !info->schema &&
      (isAmong(mlirName, isKnownToAct ? "" : KnownPure, torch->pureOps) ||
       isAmong(partRef(info->name), "", torch->pureOps));
  if (partBridgeIsConstant(op) ||
      (!info->schema && isAmong(mlirName, KnownConstants, torch->constantOps)))
    info->role = PartRoleConstant;
  for (size_t i = 0; i < PART_COUNT(Roles); ++i)
    if (partMatchesWildcard(partOpName(op), partRef(Roles[i].pattern)))
      info->role = Roles[i].role;
  return info;
}

const PartOpInfo *partOpInfo(PartTorch *torch, MlirOperation op) {
  MlirIdentifier identifier = mlirOperationGetName(op);
  const void *key = identifier.ptr;
  const PartOpInfo *known = partPointerMapGet(&torch->opInfos, key).constant;
  if (known)
    return known;
  MlirStringRef name = mlirIdentifierStr(identifier);
  if (partEquals(name, "torch.operator")) {
    MlirAttribute given = partGetAttribute(op, "name");
    key = given.ptr;
    name = partStringValue(given);
  }
  PartMapValue *entry = partPointerMapAt(&torch->arena, &torch->opInfos, key);
  if (!entry->constant)
    entry->constant = describe(torch, op, name);
  return entry->constant;
}

size_t *partKindMemo(PartTorch *torch, const void *table,
                     const PartOpInfo *op) {
  typedef PART_VECTOR(size_t) Memo;
  PartMapValue *entry = partPointerMapAt(&torch->arena, &torch->memos, table);
  if (!entry->pointer)
    entry->pointer = PART_NEW(&torch->arena, Memo, 1);
  Memo *memo = entry->pointer;
  while (memo->count <= op->kind)
    PART_PUSH(&torch->arena, memo, 0);
  return &memo->items[op->kind];
}

PartRole partOpRole(PartTorch *torch, MlirOperation op) {
  if (!mlirOperationGetNextInBlock(op).ptr && partBridgeMayBeTerminator(op))
    return PartRoleTerminator;
  PartRole role = partOpInfo(torch, op)->role;
  int64_t index = 0;
  // A user may call any op a constant.
  if (role == PartRoleConstant && mlirOperationGetNumOperands(op))
    return PartRoleNode;
  if (role == PartRoleFollowsProducer &&
      partOpIs(op, "torch.aten.__getitem__.t") &&
      !partConstantInt(partOperand(op, 1), &index))
    return PartRoleNode;
  return role;
}

bool partOpIsOneOf(PartTorch *torch, MlirOperation op, const char *keys) {
  return op.ptr && partIsOneOf(partRef(partOpInfo(torch, op)->key), keys);
}

MlirValue partOperand(MlirOperation op, intptr_t index) {
  return index >= 0 && index < mlirOperationGetNumOperands(op)
             ? mlirOperationGetOperand(op, index)
             : (MlirValue){0};
}

MlirValue partResult(MlirOperation op, intptr_t index) {
  return index < mlirOperationGetNumResults(op)
             ? mlirOperationGetResult(op, index)
             : (MlirValue){0};
}

MlirValue partArgument(PartTorch *torch, MlirOperation op, const char *name) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  return partOperand(op, schema ? partSchemaArgumentIndex(schema, name) : -1);
}

// Looks through the casts to optional types that older torch-mlir writes.
static MlirOperation sourceOp(MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return partOpIs(op, "torch.derefine") ? partDefiningOp(partOperand(op, 0))
                                        : op;
}

static MlirAttribute constantValue(MlirValue value, const char *opName) {
  MlirOperation op = sourceOp(value);
  return partOpIs(op, opName) ? partGetAttribute(op, "value")
                              : (MlirAttribute){0};
}

bool partIsNone(MlirValue value) {
  return !value.ptr || partOpIs(sourceOp(value), "torch.constant.none");
}

bool partConstantInt(MlirValue value, int64_t *out) {
  MlirAttribute attribute = constantValue(value, "torch.constant.int");
  if (attribute.ptr)
    *out = mlirIntegerAttrGetValueInt(attribute);
  return attribute.ptr;
}

bool partConstantBool(MlirValue value, bool *out) {
  MlirAttribute attribute = constantValue(value, "torch.constant.bool");
  if (attribute.ptr)
    *out = mlirBoolAttrGetValue(attribute);
  return attribute.ptr;
}

bool partConstantNumber(MlirValue value, double *out) {
  MlirAttribute attribute = constantValue(value, "torch.constant.float");
  int64_t integer = 0;
  bool truth = false;
  if (attribute.ptr)
    *out = mlirFloatAttrGetValueDouble(attribute);
  else if (partConstantInt(value, &integer))
    *out = (double)integer;
  else if (partConstantBool(value, &truth))
    *out = truth;
  else
    return false;
  return true;
}

MlirStringRef partConstantString(MlirValue value) {
  return partStringValue(constantValue(value, "torch.constant.str"));
}

MlirOperation partListOp(MlirValue value) {
  MlirOperation op = sourceOp(value);
  return partOpIs(op, "torch.prim.ListConstruct") ? op : (MlirOperation){0};
}

bool partConstantInts(MlirValue value, PartInts *out) {
  MlirOperation list = partListOp(value);
  out->count = 0;
  if (!list.ptr || mlirOperationGetNumOperands(list) > PartMaxRank)
    return false;
  for (intptr_t n = mlirOperationGetNumOperands(list); out->count < n;
       ++out->count)
    if (!partConstantInt(mlirOperationGetOperand(list, out->count),
                         &out->items[out->count]))
      return false;
  return true;
}

bool partIsTensorConstant(PartTorch *torch, MlirOperation op) {
  return op.ptr && partOpInfo(torch, op)->role == PartRoleConstant &&
         !mlirOperationGetNumOperands(op) &&
         partIsTensor(partTypeOf(torch, partResult(op, 0)));
}
