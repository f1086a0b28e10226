#include "Kernels/Foreign/Foreign.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Ops/Table.h"

static MlirValue convert(PartRewrite *r, const char *name, MlirValue value,
                         MlirType type) {
  return PART_FAILED(r)
             ? (MlirValue){0}
             : partResult(
                   partBuildRaw(&r->builder, name, 1, &value, 1, &type, 0), 0);
}

MlirValue partForeignInput(PartRewrite *r, intptr_t index) {
  MlirValue value = partOperand(r->op, index);
  if (partOpIs(partDefiningOp(value), "torch_c.to_builtin_tensor"))
    return partOperand(partDefiningOp(value), 0);
  const PartType *type = partRewriteTensor(r, value);
  return convert(
      r, "torch_c.from_builtin_tensor", value,
      partTensorType(r->torch, type->rank, type->sizes, type->dtype));
}

int64_t partForeignInt(const PartRewrite *r, const char *attribute) {
  MlirAttribute value = partGetAttribute(r->op, attribute);
  return mlirAttributeIsABool(value) ? mlirBoolAttrGetValue(value)
                                     : mlirIntegerAttrGetValueInt(value);
}

PartInts partForeignInts(const PartRewrite *r, const char *attribute) {
  return partArrayItems(partGetAttribute(r->op, attribute));
}

MlirValue partForeignCentred(PartRewrite *r, intptr_t index,
                             intptr_t zeroPoint) {
  MlirValue x = partForeignInput(r, index);
  if (partIsFloat(r->result->dtype))
    return partAtenWiden(r, x);
  x = partAtenCast(r, x, partPromote(r->result->dtype, PartInt32));
  return partAtenSub(r, x, partForeignInput(r, zeroPoint));
}

MlirValue partForeignSaturate(PartRewrite *r, MlirValue x) {
  int bits = 8 * (int)partElementBytes(r->result);
  int64_t most = (int64_t)(UINT64_MAX >> (65 - bits));
  return partAtenClamp(r, x, partAtenInt(r, -most - 1), partAtenInt(r, most));
}

MlirValue partForeignRoundShift(PartRewrite *r, MlirValue x, MlirValue shift) {
  shift = partAtenCast(r, shift, PartInt64);
  MlirValue unit =
      partAtenBinary(r, "bitwise_left_shift", partAtenInt(r, 1), shift);
  MlirValue half =
      partAtenBinary(r, "bitwise_right_shift", unit,
                     partAtenAsTensor(r, partAtenInt(r, 1), PartInt64));
  return partAtenBinary(r, "bitwise_right_shift", partAtenAdd(r, x, half),
                        shift);
}

static MlirValue constant(PartRewrite *r) {
  MlirAttribute values = partGetAttribute(
      r->op, partOpIs(r->op, "tosa.const") ? "values" : "value");
  const PartType *held = partTypeInfo(r->torch, mlirAttributeGetType(values));
  PartInts shape = partShapeOf(held);
  if (held->dtype != PartDtypeOther) {
    MlirType type =
        partTensorType(r->torch, held->rank, held->sizes, held->dtype);
    MlirOperation literal = partBuildRaw(&r->builder, "torch.vtensor.literal",
                                         0, NULL, 1, &type, 0);
    partSetAttribute(literal, "value", values);
    return partResult(literal, 0);
  }
  // Each int4 or int48 has whole bytes, of which the spare bits are zero.
  if (!partRewriteNeeds(r, mlirAttributeIsADenseIntElements(values)))
    return (MlirValue){0};
  unsigned spare =
      64 - mlirIntegerTypeGetWidth(mlirShapedTypeGetElementType(held->type));
  const char *bytes = mlirDenseElementsAttrGetRawData(values);
  size_t step = mlirDenseElementsAttrIsSplat(values) ? 0 : held->width;
  double *items = PART_NEW(&r->torch->arena, double, (size_t)held->elements);
  for (int64_t i = 0; i < held->elements; ++i) {
    uint64_t bits = 0;
    memcpy(&bits, bytes + (i * step), held->width);
    items[i] = (double)((int64_t)(bits << spare) >> spare);
  }
  return partAtenLiteral(r, &shape, items, r->result->dtype);
}

static const PartRule Constants[] = {
    {"tosa.const arith.constant", constant, NULL}, {0}};

static MlirValue applyAndConvert(PartRewrite *r) {
  const PartRule *rule = (const void *)r->detail;
  r->detail = rule->detail;
  MlirValue x = partAtenCast(r, rule->apply(r), r->result->dtype);
  // A zero point or a shift has rank one, even where the op's tensors do not.
  if (partAtenRank(r, x) > r->result->rank)
    x = partAtenView(r, x, &(PartExtents){0});
  return convert(r, "torch_c.to_builtin_tensor", x, r->result->type);
}

// No tensor of the runtime has int4 or int48. A wider one serves TOSA's ops.
static void widenOddIntegers(PartTorch *torch, MlirValue result) {
  const PartType *type = partTypeOf(torch, result);
  if (type->dtype != PartDtypeOther || !type->width ||
      type->elements == PartDynamic)
    return;
  PART_FOR_USES (use, result)
    if (!partStartsWith(partOpName(mlirOpOperandGetOwner(use)), "tosa."))
      return;
  mlirValueSetType(
      result, mlirRankedTensorTypeGet(
                  type->rank, type->sizes,
                  mlirIntegerTypeGet(torch->context, type->width > 1 ? 64 : 8),
                  (MlirAttribute){0}));
}

bool partReplaceTosaOp(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Constants, partForeignArithmetic,
                                       partForeignMovement, partForeignWindows,
                                       NULL};
  const PartRule *rule = partFindRow(torch, op, Tables, sizeof(*rule));
  MlirValue result = partResult(op, 0);
  if (!rule || !partIsTensor(partTypeOf(torch, result)))
    return false;
  MlirType declared = mlirValueGetType(result);
  widenOddIntegers(torch, result);
  if (partRewriteOp(torch, op,
                    &(PartRule){NULL, applyAndConvert, (const void *)rule}))
    return true;
  mlirValueSetType(result, declared);
  return false;
}
