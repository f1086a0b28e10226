// Pieces that work on each element, or make a tensor.
#include "Rewrite/Pieces/Pieces.h"

#include <math.h>

enum { MaxName = 64, MaxTableItems = 1 << 20 };

static const char Predicates[] = "eq ne lt le gt ge isnan isinf logical_not "
                                 "logical_and logical_or logical_xor";

static bool isNumber(PartRewrite *r, MlirValue value) {
  PartTypeKind kind = partTypeOf(r->torch, value)->kind;
  return kind == PartTypeInt || kind == PartTypeFloat || kind == PartTypeBool;
}

MlirValue partAtenCast(PartRewrite *r, MlirValue tensor, PartDtype dtype) {
  if (!tensor.ptr)
    return tensor;
  const PartType *type = partRewriteTensor(r, tensor);
  if (type->dtype == dtype)
    return tensor;
  return PART_ATEN(r, "aten._to_copy.default",
                   partTensorType(r->torch, type->rank, type->sizes, dtype),
                   tensor, partAtenScalarType(r, dtype));
}

MlirValue partAtenWiden(PartRewrite *r, MlirValue tensor) {
  if (!tensor.ptr || partAtenDtype(r, tensor) >= PartFloat32)
    return tensor;
  return partAtenCast(r, tensor, PartFloat32);
}

static PartDtype promoteWith(PartRewrite *r, PartPromotion *all, MlirValue x) {
  PartTypeKind kind = partTypeOf(r->torch, x)->kind;
  if (!isNumber(r, x))
    return partPromoteWith(all, partAtenDtype(r, x), partAtenRank(r, x) > 0);
  return partPromoteWith(all,
                         kind == PartTypeBool  ? PartBool
                         : kind == PartTypeInt ? PartInt64
                                               : PartFloat32,
                         -1);
}

PartDtype partAtenPromoted(PartRewrite *r, MlirValue a, MlirValue b) {
  PartPromotion all = {0};
  promoteWith(r, &all, a);
  return promoteWith(r, &all, b);
}

static MlirType broadcastType(PartRewrite *r, PartDtype dtype, size_t count,
                              const MlirValue *operands) {
  PartExtents shape = {0};
  for (size_t i = 0; i < count; ++i)
    if (!isNumber(r, operands[i])) {
      PartExtents other = partExtentsOf(r, operands[i]);
      partExtentsBroadcast(r, &shape, &other);
    }
  return partExtentsType(r, &shape, dtype);
}

static MlirValue elementwise(PartRewrite *r, const char *name,
                             const char *overload, size_t count,
                             const MlirValue *operands) {
  char full[MaxName];
  stpcpy(stpcpy(stpcpy(full, "aten."), name), overload);
  PartDtype dtype = partIsOneOf(partRef(name), Predicates)
                        ? PartBool
                        : partAtenDtype(r, operands[0]);
  return partAten(r, full, broadcastType(r, dtype, count, operands), count,
                  operands);
}

MlirValue partAtenUnary(PartRewrite *r, const char *name, MlirValue tensor) {
  return elementwise(r, name, ".default", 1, &tensor);
}

MlirValue partAtenBinary(PartRewrite *r, const char *name, MlirValue a,
                         MlirValue b) {
  MlirStringRef word = partRef(name);
  if (isNumber(r, a) && !isNumber(r, b) && partIsOneOf(word, "add mul"))
    return partAtenBinary(r, name, b, a);
  PartDtype dtype = partAtenPromoted(r, a, b);
  if (partEquals(word, "div") && partDtypeInfo(dtype)->kind < PartKindFloat)
    dtype = PartFloat32;
  bool hasOneOverload = partIsOneOf(word, "maximum minimum atan2") ||
                        partStartsWith(word, "logical_");
  bool takesNumber = isNumber(r, b) && !hasOneOverload && dtype != PartBool;
  const char *overload = takesNumber ? ".Scalar" : ".Tensor";
  if (partEquals(word, "pow"))
    overload = takesNumber ? ".Tensor_Scalar" : ".Tensor_Tensor";
  return elementwise(
      r, name, hasOneOverload ? ".default" : overload,
      PART_VALUES(partAtenAsTensor(r, a, dtype),
                  takesNumber ? b : partAtenAsTensor(r, b, dtype)));
}

MlirValue partAtenWith(PartRewrite *r, const char *name, MlirValue a,
                       double b) {
  if (b == 1 && strcmp(name, "mul") == 0)
    return a;
  bool isInteger =
      !partIsFloat(partAtenDtype(r, a)) && b == trunc(b) && fabs(b) < 0x1p62;
  return partAtenBinary(
      r, name, a, isInteger ? partAtenInt(r, (int64_t)b) : partAtenFloat(r, b));
}

MlirValue partAtenWhere(PartRewrite *r, MlirValue condition, MlirValue a,
                        MlirValue b) {
  PartDtype dtype = partAtenPromoted(r, a, b);
  MlirValue operands[] = {partAtenCast(r, condition, PartBool),
                          partAtenAsTensor(r, a, dtype),
                          partAtenAsTensor(r, b, dtype)};
  return partAten(r, "aten.where.self", broadcastType(r, dtype, 3, operands), 3,
                  operands);
}

MlirValue partAtenClamp(PartRewrite *r, MlirValue tensor, MlirValue low,
                        MlirValue high) {
  return PART_ATEN(r, "aten.clamp.default", partRewriteTensor(r, tensor)->type,
                   tensor, low, high);
}

MlirValue partAtenAsTensor(PartRewrite *r, MlirValue value, PartDtype dtype) {
  if (!isNumber(r, value) &&
      partTypeOf(r->torch, value)->kind != PartTypeNumber)
    return partAtenCast(r, value, dtype);
  return PART_ATEN(r, "aten.scalar_tensor.default",
                   partTensorType(r->torch, 0, NULL, dtype), value,
                   partAtenScalarType(r, dtype));
}

MlirValue partAtenFull(PartRewrite *r, const PartExtents *shape,
                       MlirValue number, PartDtype dtype) {
  return PART_ATEN(r, "aten.full.default", partExtentsType(r, shape, dtype),
                   partExtentsValue(r, shape), number,
                   partAtenScalarType(r, dtype));
}

MlirValue partAtenIota(PartRewrite *r, PartExtent count, PartDtype dtype) {
  return PART_ATEN(r, "aten.arange.start_step",
                   partExtentsType(r, PART_EXTENTS(count), dtype),
                   partAtenInt(r, 0), partExtentValue(r, count),
                   partAtenInt(r, 1), partAtenScalarType(r, dtype));
}

bool partAtenTableFits(PartRewrite *r, int64_t count) {
  return partRewriteNeeds(r, count > 0 && count <= MaxTableItems);
}

MlirValue partAtenScaled(PartRewrite *r, MlirValue x, const char *name) {
  MlirValue factor = partGiven(&r->call, name);
  if (partGivenIs(&r->call, name, 1))
    return x;
  if (!partIsFloat(r->result->dtype))
    factor = partAtenAsTensor(r, factor, r->result->dtype);
  return partAtenMul(r, x, factor);
}
