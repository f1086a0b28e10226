#include "Import/Graph/Node.h"
#include <math.h>

// These cast every operand, also where the first has the dtype already.
static const char *const LowPrecisionOps =
    "_convolution convolution conv1d conv2d conv3d conv_tbc conv_transpose1d "
    "conv_transpose2d conv_transpose3d linear matmul mm bmm mv addmm addmv "
    "addr addbmm baddbmm einsum tensordot linalg_vecdot linalg_multi_dot "
    "chain_matmul prelu scaled_dot_product_attention "
    "_native_multi_head_attention lstm gru rnn_tanh rnn_relu lstm_cell "
    "gru_cell rnn_tanh_cell rnn_relu_cell mkldnn_rnn_layer";

static bool isEligible(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && partIsFloat(type->dtype) &&
         type->dtype != PartFloat64;
}

static MlirValue castOperand(PartBuilder *builder, MlirValue value,
                             PartDtype dtype) {
  if (isEligible(builder->torch, value))
    return partBuildCast(builder, value, dtype);
  MlirOperation list = partListOp(value);
  for (intptr_t i = 0; list.ptr && i < mlirOperationGetNumOperands(list); ++i) {
    if (!isEligible(builder->torch, partOperand(list, i)))
      continue;
    // A list of tensors is built for one node, and is not shared.
    PartBuilder before = partBuilderBefore(builder->torch, list);
    mlirOperationSetOperand(
        list, i, partBuildCast(&before, partOperand(list, i), dtype));
  }
  return value;
}

// Whether the result has a dtype that the op would not give by itself.
static bool wasCast(PartTorch *torch, const PartNode *node, PartDtype result) {
  int dtype = partSchemaArgumentIndex(node->schema, "dtype");
  if (dtype >= 0 && !partIsNone(node->operands[dtype]))
    return false;
  for (size_t i = 0; i < node->count; ++i) {
    MlirValue value = node->operands[i];
    if (partListOp(value).ptr)
      value = partOperand(partListOp(value), 0);
    if (!isEligible(torch, value))
      continue;
    if (partTypeOf(torch, value)->dtype == result)
      return false;
    // Only a pointwise op takes its dtype from a later operand.
    if (!(node->schema->flags & PartSchemaPointwise))
      return true;
  }
  return true;
}

// Inside torch.autocast, the graph has the dtypes that autocast chose but not
// its casts. The dtype of each result tells which there were.
static void applyAutocast(PartScope *scope, PartNode *node, PartDtype result) {
  MlirStringRef name = partSchemaBaseName(node->name);
  if (!partIsFloat(result) || result == PartFloat64 ||
      (node->schema->flags & PartSchemaAliases) || partEquals(name, "type_as"))
    return;
  if (!partIsOneOf(name, LowPrecisionOps) &&
      !wasCast(scope->builder->torch, node, result))
    return;
  for (size_t i = 0; i < node->count; ++i)
    node->operands[i] = castOperand(scope->builder, node->operands[i], result);
}

// torch-mlir's name for an op, and the one it uses if `other` is a number.
static const struct {
  const char *name, *renamed, *withNumber;
} Spellings[] = {
    {"aten.add.Tensor", .withNumber = "aten.add.Scalar"},
    {"aten.sub.Tensor", .withNumber = "aten.sub.Scalar"},
    {"aten.mul.Tensor", .withNumber = "aten.mul.Scalar"},
    {"aten.div.Tensor", .withNumber = "aten.div.Scalar"},
    {"aten.floor_divide.default", .withNumber = "aten.floor_divide.Scalar"},
    {"aten.sym_size.int", .renamed = "aten.size.int"},
    {"aten.sym_numel.default", .renamed = "aten.numel.default"},
};

static bool isNumber(PartTorch *torch, MlirValue value) {
  PartTypeKind kind = partTypeOf(torch, value)->kind;
  return kind >= PartTypeInt && kind <= PartTypeNumber;
}

static MlirValue numberToTensor(PartBuilder *builder, MlirValue number,
                                PartDtype result) {
  PartTypeKind kind = partTypeOf(builder->torch, number)->kind;
  PartDtype dtype = kind == PartTypeBool ? PartBool : PartInt64;
  if (kind == PartTypeFloat)
    dtype = result == PartFloat64 ? PartFloat64 : PartFloat32;
  if (kind == PartTypeNumber)
    dtype = result == PartComplex128 ? PartComplex128 : PartComplex64;
  return PART_BUILD(builder, "prim.NumToTensor.Scalar",
                    partTensorType(builder->torch, 0, NULL, dtype), number);
}

static void respell(PartBuilder *builder, PartNode *node) {
  for (size_t i = 0; i < PART_COUNT(Spellings); ++i) {
    if (strcmp(node->name, Spellings[i].name) != 0)
      continue;
    const char *name = Spellings[i].renamed;
    if (!name && isNumber(builder->torch, node->operands[1]))
      name = Spellings[i].withNumber;
    if (name) {
      node->name = name;
      node->schema = partSchemaFind(partRef(name));
    }
    break;
  }
}

// Whether 1 and 0 give the same result as True and False.
static bool takesIntForBool(const PartNode *node, PartDtype result) {
  int dtype = partSchemaArgumentIndex(node->schema, "dtype");
  if (result != PartBool || (dtype >= 0 && !partIsNone(node->operands[dtype])))
    return true;
  return partIsOneOf(partSchemaBaseName(node->name),
                     "eq ne lt le gt ge fill masked_fill index_fill scatter "
                     "full_like new_full constant_pad_nd");
}

// PyTorch lets a number stand for a tensor, and a bool for a number. torch-mlir
// allows neither: returns false if it cannot have the op under its own name.
static bool convertScalars(PartBuilder *builder, PartNode *node,
                           PartDtype result) {
  bool isAccepted = true;
  MlirStringRef rest = partRef(node->schema->arguments);
  PartSchemaArgument argument;
  for (size_t i = 0; partSchemaNextArgument(&rest, &argument); ++i) {
    MlirValue *operand = &node->operands[i];
    if (partIsOneOf(argument.type, "Tensor Tensor?") &&
        isNumber(builder->torch, *operand))
      *operand = numberToTensor(builder, *operand, result);
    if (!partIsOneOf(argument.type, "number number? int int?") ||
        partTypeOf(builder->torch, *operand)->kind != PartTypeBool)
      continue;
    bool truth = false;
    if (partConstantBool(*operand, &truth) &&
        (argument.type.data[0] == 'i' || takesIntForBool(node, result)))
      *operand = partBuildInt(builder, truth);
    else
      isAccepted = false;
  }
  return isAccepted;
}

// A factory takes its dtype from its value, unless it is given one.
static void stateDtype(PartBuilder *builder, PartNode *node, PartDtype result) {
  if (result != PartBool || strcmp(node->name, "aten.full.default") != 0)
    return;
  node->operands[partSchemaArgumentIndex(node->schema, "dtype")] =
      partBuildInt(builder, partDtypeInfo(result)->scalarType);
}

bool partIsHugeInteger(const PartJson *choice) {
  double real = 0;
  return partJsonKeyIs(choice, "as_int") && partJsonIs(choice, PartJsonReal) &&
         partJsonReal(choice, &real) && fabs(real) >= 0x1p63;
}

// With integers, PyTorch would wrap it around, and its last digits are lost.
static void checkHugeIntegers(PartImporter *importer, const PartNode *node,
                              PartDtype result) {
  for (size_t i = 0; i < node->count; ++i)
    if (partIsHugeInteger(partJsonChoice(node->arguments[i])) &&
        !partIsFloat(result) &&
        !partIsFloatTensor(&importer->torch, node->operands[0]))
      partImportFail(importer,
                     "an integer does not fit int64; write it as a float");
}

// PyTorch compares integers with a float in its default dtype, which the
// archive does not record. A large number that f32 would round needs f64.
static void compareExactly(PartBuilder *builder, PartNode *node) {
  double number = 0;
  if (node->count != 2 || !partConstantNumber(node->operands[1], &number) ||
      fabs(number) < 0x1p24 || (float)number == number ||
      !partIsOneOf(partSchemaBaseName(node->name), "eq ne lt le gt ge"))
    return;
  const PartType *self = partTypeOf(builder->torch, node->operands[0]);
  if (partIsTensor(self) && !partIsFloat(self->dtype) &&
      partTypeOf(builder->torch, node->operands[1])->kind == PartTypeFloat)
    node->operands[0] = partBuildCast(builder, node->operands[0], PartFloat64);
}

MlirOperation partBuildNodeOp(PartScope *scope, PartNode *node,
                              size_t resultCount, const MlirType *results) {
  PartBuilder *builder = scope->builder;
  PartDtype dtype = resultCount
                        ? partTypeInfo(builder->torch, results[0])->dtype
                        : PartDtypeUnknown;
  if (node->schema) {
    if (scope->autocast != PartDtypeUnknown)
      applyAutocast(scope, node, dtype);
    checkHugeIntegers(scope->importer, node, dtype);
    respell(builder, node);
    compareExactly(builder, node);
    stateDtype(builder, node, dtype);
  }
  if (!node->schema || convertScalars(builder, node, dtype))
    return partBuildOp(builder, node->name, node->count, node->operands,
                       resultCount, results);
  MlirStringRef name = partRef(node->name);
  name.length -= partEndsWith(name, ".default") ? strlen(".default") : 0;
  name = partRef(
      partFormat(scope->importer->arena, "torch.%.*s", PART_SLICE(name)));
  MlirOperation op = partBuildRaw(builder, "torch.operator", node->count,
                                  node->operands, resultCount, results, 0);
  partSetAttribute(op, "name",
                   mlirStringAttrGet(builder->torch->context, name));
  return op;
}

PartSlot *partNodeTensor(PartScope *scope, const PartNode *node, size_t index) {
  if (index >= node->count)
    return NULL;
  const PartJson *choice = partJsonChoice(node->arguments[index]);
  PartSlot *slot =
      partJsonKeyIs(choice, "as_tensor") && partReferenceName(choice).length
          ? partScopeFind(scope, choice)
          : NULL;
  return slot && slot->meta ? slot : NULL;
}

static bool isList(const PartJson *output) {
  const PartJson *choice = partJsonChoice(output);
  return partJsonIs(choice, PartJsonArray) && !partJsonKeyIs(choice, "as_none");
}

// An op that returns nothing may list one None.
static const PartJson *outputsOf(const PartNode *node) {
  const PartJson *outputs = partJsonGet(node->json, "outputs");
  bool isNothing =
      partJsonCount(outputs) == 1 && !(node->schema && node->schema->results) &&
      partJsonKeyIs(partJsonChoice(partJsonAt(outputs, 0)), "as_none");
  return isNothing ? NULL : outputs;
}

static MlirType listType(PartTorch *torch, const PartJson *output) {
  MlirStringRef kind = partJsonKey(partJsonChoice(output));
  if (partEndsWith(kind, "_ints"))
    return partTypeFromText(torch, "!torch.list<int>");
  return partTypeFromText(torch, partEquals(kind, "as_optional_tensors")
                                     ? "!torch.list<optional<vtensor>>"
                                     : "!torch.list<vtensor>");
}

MlirOperation partBuildNode(PartScope *scope, PartNode *node) {
  PartImporter *importer = scope->importer;
  const PartJson *outputs = outputsOf(node);
  size_t count = partJsonCount(outputs);
  if (node->schema && node->schema->results != count) {
    partImportFail(importer, "%s has %u results, but the node has %zu",
                   node->name, node->schema->results, count);
    return (MlirOperation){0};
  }
  MlirType *types = PART_NEW(importer->arena, MlirType, count);
  size_t *firsts = PART_NEW(importer->arena, size_t, count);
  PartReferences references = {0};
  for (size_t i = 0; i < count; ++i) {
    firsts[i] = references.count;
    if (!partFlattenArgument(importer, partJsonAt(outputs, i), &references))
      return (MlirOperation){0};
  }
  PartResults results;
  if (!partDefineResults(scope, &references, &results))
    return (MlirOperation){0};
  node->results = results.slots;
  for (size_t i = 0; i < count; ++i)
    types[i] = isList(partJsonAt(outputs, i))
                   ? listType(&importer->torch, partJsonAt(outputs, i))
                   : results.types.items[firsts[i]];
  MlirOperation op = partBuildNodeOp(scope, node, count, types);
  for (size_t i = 0; i < count; ++i) {
    MlirValue result = partResult(op, (intptr_t)i);
    const PartJson *output = partJsonAt(outputs, i);
    if (!isList(output)) {
      results.slots.items[firsts[i]]->value = result;
      continue;
    }
    size_t items = partJsonCount(partJsonChoice(output));
    MlirOperation unpack =
        partBuildUnpack(scope->builder, result, items,
                        items ? &results.types.items[firsts[i]] : NULL);
    for (size_t j = 0; j < items; ++j)
      results.slots.items[firsts[i] + j]->value =
          partResult(unpack, (intptr_t)j);
  }
  return op;
}
