#include "Transforms/Pieces/Literals.h"

#include "Bridge/Resources.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Gather.h"

static MlirAttribute attributeFor(PartTorch *torch, MlirOperation op,
                                  const PartConstant *constant, MlirType type) {
  enum { InlineBytes = 256 };
  size_t size = (size_t)partConstantBytes(constant);
  PartArena scratch = {0};
  MlirAttribute attribute = {0};
  char *bytes = NULL;
  if (size > InlineBytes && constant->dtype != PartBool &&
      constant->dtype != PartInt32 && constant->dtype != PartInt64) {
    // MLIR would tell equal names apart too, but by a linear search.
    static const char Counter = 0;
    size_t *earlier = partKindMemo(torch, &Counter, partOpInfo(torch, op));
    const char *name =
        partFormat(&scratch, "%.*s.folded%zu",
                   PART_SLICE(partOriginOf(op).node), (*earlier)++);
    attribute = partResourceWithType(
        partCreateBytes(torch->context, partRef(name), size, &bytes), type);
  } else {
    bytes = PART_NEW(&scratch, char, size + 1);
  }
  partGatherElements(constant, bytes);
  if (constant->dtype == PartBool) {
    int *truths = PART_NEW(&scratch, int, size);
    for (size_t i = 0; i < size; ++i)
      truths[i] = bytes[i] != 0;
    attribute = mlirDenseElementsAttrBoolGet(type, (intptr_t)size, truths);
  } else if (!attribute.ptr) {
    attribute = mlirDenseElementsAttrRawBufferGet(type, size, bytes);
  }
  partArenaRelease(&scratch);
  return attribute;
}

MlirValue partBuildLiteral(PartBuilder *builder, const PartConstant *constant) {
  PartTorch *torch = builder->torch;
  MlirType type =
      partTensorType(torch, constant->rank, constant->sizes, constant->dtype);
  MlirType stored = mlirRankedTensorTypeGet(
      constant->rank, constant->sizes,
      partTypeFromText(torch, partDtypeInfo(constant->dtype)->mlirName),
      (MlirAttribute){0});
  MlirOperation op =
      partBuildRaw(builder, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  partSetAttribute(op, "value", attributeFor(torch, op, constant, stored));
  return partResult(op, 0);
}

MlirValue partAtenLiteral(PartRewrite *r, const PartInts *shape,
                          const double *items, PartDtype dtype) {
  if (!partRewriteNeeds(r, partHasArithmetic(dtype)))
    return (MlirValue){0};
  PartArena scratch = {0};
  size_t count = (size_t)partProduct(shape->items, 0, shape->count),
         width = partDtypeInfo(dtype)->bytes;
  char *bytes = partArenaAlloc(&scratch, count + 1, width);
  for (size_t i = 0; i < count; ++i)
    partStoreNumber(dtype, bytes + (i * width), items[i]);
  PartConstant constant = partConstantOver(&scratch, dtype, shape->count,
                                           shape->items, bytes, false);
  MlirValue literal = partBuildLiteral(&r->builder, &constant);
  partArenaRelease(&scratch);
  return literal;
}

MlirValue partAtenDequantizeRows(PartRewrite *r, MlirValue steps,
                                 const double *scales) {
  const PartType *type = partRewriteTensor(r, steps);
  if (!partRewriteNeeds(r, type->rank > 0))
    return (MlirValue){0};
  PartInts rows = PART_INTS(type->sizes[0]);
  const double *zeros =
      PART_NEW(&r->torch->arena, double, (size_t)type->sizes[0]);
  return PART_ATEN(
      r, "quantized_decomposed.dequantize_per_channel.default",
      partTensorType(r->torch, type->rank, type->sizes, PartFloat32), steps,
      partAtenLiteral(r, &rows, scales, PartFloat32),
      partAtenLiteral(r, &rows, zeros, PartInt64), partAtenInt(r, 0),
      partAtenInt(r, -INT8_MAX), partAtenInt(r, INT8_MAX),
      partAtenScalarType(r, PartInt8));
}
