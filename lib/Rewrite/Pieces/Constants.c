// The constant operands of pieces. They would outnumber the pieces several
// times over, so those that the op or an earlier piece has are used again.
#include "Rewrite/Pieces/Rewrite.h"

static MlirValue recall(const PartRewrite *r, PartTypeKind kind,
                        int64_t number) {
  for (size_t i = 0; i < r->constantCount; ++i)
    if (r->constants[i].kind == kind && r->constants[i].number == number)
      return r->constants[i].value;
  return (MlirValue){0};
}

static MlirValue remember(PartRewrite *r, PartTypeKind kind, int64_t number,
                          MlirValue value) {
  if (r->constantCount < PART_COUNT(r->constants))
    r->constants[r->constantCount++] = (PartKnownConstant){kind, number, value};
  return value;
}

void partRewriteAdoptConstants(PartRewrite *r) {
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(r->op); i < n; ++i) {
    MlirValue value = partOperand(r->op, i);
    PartTypeKind kind = partTypeOf(r->torch, value)->kind;
    int64_t number = 0;
    bool truth = false;
    if (kind == PartTypeNone ||
        (kind == PartTypeInt && partConstantInt(value, &number)) ||
        (kind == PartTypeBool && partConstantBool(value, &truth)))
      remember(r, kind, number + truth, value);
  }
}

MlirValue partAtenNone(PartRewrite *r) {
  MlirValue known = recall(r, PartTypeNone, 0);
  return known.ptr ? known
                   : remember(r, PartTypeNone, 0, partBuildNone(&r->builder));
}

MlirValue partAtenInt(PartRewrite *r, int64_t value) {
  MlirValue known = recall(r, PartTypeInt, value);
  return known.ptr ? known
                   : remember(r, PartTypeInt, value,
                              partBuildInt(&r->builder, value));
}

MlirValue partAtenBool(PartRewrite *r, bool value) {
  MlirValue known = recall(r, PartTypeBool, value);
  return known.ptr ? known
                   : remember(r, PartTypeBool, value,
                              partBuildBool(&r->builder, value));
}

MlirValue partAtenFloat(PartRewrite *r, double value) {
  return partBuildFloat(&r->builder, value);
}

static bool holds(MlirOperation list, const PartInts *values) {
  if (!partOpIs(list, "torch.prim.ListConstruct") || !values->count ||
      mlirOperationGetNumOperands(list) != values->count)
    return false;
  int64_t item = 0;
  for (int i = 0; i < values->count; ++i)
    if (!partConstantInt(partOperand(list, i), &item) ||
        item != values->items[i])
      return false;
  return true;
}

MlirValue partAtenInts(PartRewrite *r, const PartInts *values) {
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(r->op); i < n; ++i)
    if (holds(partDefiningOp(partOperand(r->op, i)), values))
      return partOperand(r->op, i);
  MlirValue items[PartMaxRank];
  for (int i = 0; i < values->count; ++i)
    items[i] = partAtenInt(r, values->items[i]);
  return partBuildList(&r->builder, "int", (size_t)values->count, items);
}

MlirValue partAtenDefault(PartRewrite *r, const PartSchemaArgument *argument) {
  MlirStringRef text = argument->defaultValue;
  int64_t number = 0;
  if (partEquals(text, "None"))
    return partAtenNone(r);
  if (partIsOneOf(text, "False True"))
    return partAtenBool(r, partEquals(text, "True"));
  if (!partStartsWith(argument->type, "float") && partParseInt(text, &number))
    return partAtenInt(r, number);
  return partBuildDefault(&r->builder, argument);
}
