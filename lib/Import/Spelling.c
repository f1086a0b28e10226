// Writes a node's op as torch-mlir would have it.
#include "Import/Importer.h"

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

MlirOperation partBuildNodeOp(PartScope *scope, PartNode *node,
                              size_t resultCount, const MlirType *results) {
  PartBuilder *builder = scope->builder;
  PartDtype dtype = resultCount
                        ? partTypeInfo(builder->torch, results[0])->dtype
                        : PartDtypeUnknown;
  if (node->schema) {
    if (scope->autocast != PartDtypeUnknown)
      partApplyAutocast(scope, node, dtype);
    respell(builder, node);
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
