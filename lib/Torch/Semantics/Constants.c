#include "Torch/Semantics/Constants.h"

#include "Bridge/Resources.h"

PartConstant partConstantOver(PartArena *arena, PartDtype dtype, int rank,
                              const int64_t *sizes, const char *bytes,
                              bool isSplat) {
  int64_t *strides = PART_NEW(arena, int64_t, (size_t)rank);
  for (int i = 0; i < rank && !isSplat; ++i)
    strides[i] = partProduct(sizes, i + 1, rank);
  return (PartConstant){dtype, rank, sizes, strides, bytes};
}

bool partIsReadable(PartTorch *torch, MlirAttribute attribute) {
  if (!mlirAttributeIsADenseResourceElements(attribute))
    return mlirAttributeIsADenseElements(attribute);
  return (int64_t)partResourceBytes(attribute).length ==
         partTypeBytes(partTypeInfo(torch, mlirAttributeGetType(attribute)));
}

PartConstant partReadLiteral(PartTorch *torch, PartArena *arena,
                             MlirAttribute attribute) {
  const PartType *type = partTypeInfo(torch, mlirAttributeGetType(attribute));
  bool isDense = mlirAttributeIsADenseElements(attribute);
  bool isSplat =
      isDense && (!type->elements || mlirDenseElementsAttrIsSplat(attribute));
  const char *bytes = NULL;
  if (!isDense) {
    bytes = partResourceBytes(attribute).data;
  } else if (!type->elements) {
    bytes = PART_NEW(arena, char, partDtypeInfo(type->dtype)->bytes);
  } else if (type->dtype != PartBool) {
    bytes = mlirDenseElementsAttrGetRawData(attribute);
  } else { // MLIR packs these eight to a byte
    int64_t count = isSplat ? 1 : type->elements;
    char *truths = PART_NEW(arena, char, (size_t)count);
    for (int64_t i = 0; i < count; ++i)
      truths[i] = (char)mlirDenseElementsAttrGetBoolValue(attribute, i);
    bytes = truths;
  }
  return partConstantOver(arena, type->dtype, type->rank, type->sizes, bytes,
                          isSplat);
}

bool partReadConstant(PartTorch *torch, PartArena *arena, MlirValue value,
                      PartConstant *out) {
  MlirOperation op = partDefiningOp(value);
  if (partOpIs(op, "torch.vtensor.literal")) {
    MlirAttribute literal = partGetAttribute(op, "value");
    if (partTypeOf(torch, value)->rank < 0 || !partIsReadable(torch, literal))
      return false;
    *out = partReadLiteral(torch, arena, literal);
    return true;
  }
  union {
    int64_t integer;
    bool truth;
    double number;
  } held = {0};
  PartDtype dtype = PartFloat64;
  if (partConstantInt(value, &held.integer)) {
    dtype = PartInt64;
  } else if (partConstantBool(value, &held.truth)) {
    dtype = PartBool;
  } else if (partOpIs(op, "torch.constant.number")) {
    MlirAttribute number = partGetAttribute(op, "value");
    dtype = mlirAttributeIsAInteger(number) ? PartInt64 : PartFloat64;
    if (dtype == PartInt64)
      held.integer = mlirIntegerAttrGetValueInt(number);
    else
      held.number = mlirFloatAttrGetValueDouble(number);
  } else if (!partConstantNumber(value, &held.number)) {
    return false;
  }
  char *bytes = memcpy(PART_NEW(arena, char, sizeof held), &held, sizeof held);
  *out = partConstantOver(arena, dtype, 0, NULL, bytes, true);
  return true;
}
