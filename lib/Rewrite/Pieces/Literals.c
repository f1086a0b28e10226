#include "Rewrite/Pieces/Literals.h"

#include "Bridge/Resources.h"
#include "Support/File.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Gather.h"

static bool isResource(const PartConstant *constant) {
  // MLIR prints more bools than this as packed bits, which later releases, such
  // as torch-mlir's, cannot read.
  enum { InlineBytes = 256, InlineBools = 100 };
  if (constant->dtype == PartBool)
    return partConstantBytes(constant) > InlineBools;
  return partConstantBytes(constant) > InlineBytes &&
         constant->dtype != PartInt32 && constant->dtype != PartInt64;
}

static MlirAttribute newResource(PartTorch *torch, MlirOperation op,
                                 size_t size, char **outBytes) {
  // MLIR would tell equal names apart too, but by a linear search.
  static const char Counter = 0;
  size_t *earlier = partKindMemo(torch, &Counter, partOpInfo(torch, op));
  const char *name =
      partFormat(&torch->arena, "%.*s.folded%zu",
                 PART_SLICE(partOriginOf(op).node), (*earlier)++);
  return partCreateBytes(torch->context, partRef(name), size, outBytes);
}

static MlirAttribute inlineElements(MlirType type, PartDtype dtype, size_t size,
                                    const char *bytes) {
  if (dtype != PartBool)
    return mlirDenseElementsAttrRawBufferGet(type, size, bytes);
  PartArena scratch = {0};
  int *truths = PART_NEW(&scratch, int, size);
  for (size_t i = 0; i < size; ++i)
    truths[i] = bytes[i] != 0;
  MlirAttribute attribute =
      mlirDenseElementsAttrBoolGet(type, (intptr_t)size, truths);
  partArenaRelease(&scratch);
  return attribute;
}

static void fill(void *userData) {
  const PartLiteralSource *source = userData;
  partGatherElements(&source->constant, source->bytes);
  if (source->change)
    source->change(source);
}

MlirValue partBuildLiteralFrom(PartBuilder *builder, PartLiteralSource *source,
                               PartTasks *tasks) {
  PartTorch *torch = builder->torch;
  const PartConstant *constant = &source->constant;
  size_t size = (size_t)partConstantBytes(constant);
  MlirType type =
      partTensorType(torch, constant->rank, constant->sizes, constant->dtype);
  MlirType stored = mlirRankedTensorTypeGet(
      constant->rank, constant->sizes,
      partTypeFromText(torch, partDtypeInfo(constant->dtype)->mlirName),
      (MlirAttribute){0});
  MlirOperation op =
      partBuildRaw(builder, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  PartArena scratch = {0};
  MlirAttribute value;
  if (isResource(constant)) {
    value = partResourceWithType(newResource(torch, op, size, &source->bytes),
                                 stored);
    partTasksAdd(tasks, size, fill, source);
  } else {
    source->bytes = PART_NEW(&scratch, char, size + 1);
    fill(source);
    value = inlineElements(stored, constant->dtype, size, source->bytes);
  }
  partArenaRelease(&scratch);
  partSetAttribute(op, "value", value);
  return partResult(op, 0);
}

MlirValue partBuildLiteral(PartBuilder *builder, const PartConstant *constant) {
  PartTasks tasks = {.context = builder->torch->context};
  PartLiteralSource source = {.constant = *constant};
  MlirValue literal = partBuildLiteralFrom(builder, &source, &tasks);
  partTasksWait(&tasks);
  return literal;
}

typedef struct Widening {
  PartDtype from;
  float *next;
} Widening;

static void widenPiece(MlirStringRef bytes, void *userData) {
  Widening *w = userData;
  float *start = w->next;
  for (size_t i = 0; i < bytes.length; i += sizeof(uint16_t), ++w->next) {
    // A bf16 is the upper half of an f32.
    uint16_t halves[2] = {0};
    memcpy(halves + 1, bytes.data + i, sizeof *halves);
    memcpy(w->next, halves, sizeof halves);
    if (w->from == PartFloat16)
      *w->next = (float)partLoadNumber(w->from, bytes.data + i);
  }
  partDropPages((MlirStringRef){(const char *)start, 2 * bytes.length});
}

MlirValue partBuildWidened(PartBuilder *builder, PartPointerMap *known,
                           MlirValue halves) {
  PartTorch *torch = builder->torch;
  MlirOperation old = partDefiningOp(halves);
  PartConstant data;
  if (!partIsTensorConstant(torch, old) ||
      !partReadConstant(torch, &torch->arena, halves, &data) ||
      !isResource(&data) || !partIsRowMajor(&data))
    return partBuildCast(builder, halves, PartFloat32);
  MlirType type = partTypeAs(torch, halves, PartFloat32);
  MlirOperation op =
      partBuildRaw(builder, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  PartMapValue *made = partPointerMapAt(&torch->arena, known,
                                        partGetAttribute(old, "value").ptr);
  if (!made->constant) {
    PartInts shape = partShapeOfConstant(&data);
    Widening w = {.from = data.dtype};
    made->constant =
        partResourceWithType(
            newResource(torch, op, 2 * (size_t)partConstantBytes(&data),
                        (char **)&w.next),
            partBuiltinTensorType(&shape, mlirF32TypeGet(torch->context)))
            .ptr;
    partReadOnce(partStorageOf(&data), widenPiece, &w);
  }
  partSetAttribute(op, "value", (MlirAttribute){made->constant});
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
