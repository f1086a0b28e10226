// Tensors, types, and the one place where ops are created.
#include "Tosa/Build/Builder.h"

#include <inttypes.h>
#include <stdlib.h>

PartLowering *partLoweringCreate(PartTorch *torch, const PartTosaSpec *spec) {
  PartLowering *l = PART_NEW(&torch->arena, PartLowering, 1);
  l->torch = torch;
  l->spec = spec;
  l->refusal.arena = &torch->arena;
  l->location = mlirLocationUnknownGet(torch->context);
  mlirContextGetOrLoadDialect(torch->context, partRef("tosa"));
  if (spec)
    l->rules = partTosaRulesCreate(l->location,
                                   partTosaTargetEnv(&torch->arena, spec));
  return l;
}

void partLoweringDestroy(PartLowering *l) {
  partTosaRulesDestroy(l->rules);
  partArenaRelease(&l->arena);
}

PartTensor *partTosaPlaceholder(PartLowering *l) {
  // Sizes of one at every index keep the callers' arithmetic harmless.
  int64_t *ones = PART_NEW(&l->arena, int64_t, PartMaxRank);
  for (int i = 0; i < PartMaxRank; ++i)
    ones[i] = 1;
  PartTensor *tensor = partTosaNewTensor(l, PartFloat32, 0, NULL);
  tensor->sizes = ones;
  return tensor;
}

PartTensor *partTosaRefuse(PartLowering *l, PartReason reason,
                           const char *format, ...) {
  if (!partTosaFailed(l)) {
    va_list args;
    va_start(args, format);
    l->refusal.reason = reason;
    l->refusal.message = partFormatList(l->refusal.arena, format, args);
    va_end(args);
  }
  return partTosaPlaceholder(l);
}

bool partTosaAllows(const PartLowering *l, unsigned features) {
  return !l->spec || partTosaHas(l->spec, features);
}

PartInts partTosaShape(const PartTensor *tensor) {
  PartInts shape = {.count = tensor->rank};
  for (int i = 0; i < tensor->rank; ++i)
    shape.items[i] = tensor->sizes[i];
  return shape;
}

int64_t partTosaProduct(const int64_t *sizes, int from, int to) {
  int64_t product = 1;
  for (int i = from; i < to; ++i) {
    if (sizes[i] < 0)
      return PartDynamic;
    if (__builtin_mul_overflow(product, sizes[i], &product))
      product = INT64_MAX;
  }
  return product;
}

int64_t partTosaElements(const PartTensor *tensor) {
  return partTosaProduct(tensor->sizes, 0, tensor->rank);
}

const char *partTosaIntsText(PartLowering *l, PartInts ints) {
  PartText text = {.arena = &l->arena};
  partTextAppend(&text, partRef("["));
  for (int i = 0; i < ints.count; ++i)
    partTextPrintf(&text, "%s%" PRId64, i ? "," : "", ints.items[i]);
  partTextAppend(&text, partRef("]"));
  return partTextRef(&text).data;
}

MlirType partTosaElementType(PartLowering *l, PartDtype dtype) {
  const PartDtypeInfo *info = partDtypeInfo(dtype);
  if (info->kind == PartKindNone)
    return partTypeFromText(l->torch, "i48");
  // TOSA's integers are signless.
  return partTypeFromText(l->torch,
                          info->mlirName + (info->kind == PartKindInteger));
}

MlirType partTosaType(PartLowering *l, PartDtype dtype, int rank,
                      const int64_t *sizes) {
  int64_t shape[PartMaxRank];
  for (int i = 0; i < rank; ++i)
    shape[i] = sizes[i] < 0 ? mlirShapedTypeGetDynamicSize() : sizes[i];
  return mlirRankedTensorTypeGet(rank, shape, partTosaElementType(l, dtype),
                                 mlirAttributeGetNull());
}

PartTensor *partTosaNewTensor(PartLowering *l, PartDtype dtype, int rank,
                              const int64_t *sizes) {
  int64_t *copy = PART_NEW(&l->arena, int64_t, (size_t)rank);
  for (int i = 0; i < rank; ++i)
    copy[i] = sizes[i];
  PartTensor *tensor = PART_NEW(&l->arena, PartTensor, 1);
  *tensor = (PartTensor){.lowering = l,
                         .dtype = dtype,
                         .rank = rank,
                         .sizes = copy,
                         .serial = ++l->serial};
  return tensor;
}

PartTensor *partTosaWrap(PartLowering *l, MlirValue value) {
  if (!value.ptr)
    return partTosaPlaceholder(l);
  const PartType *type = partTypeOf(l->torch, value);
  PartTensor *tensor = partTosaNewTensor(
      l, type->dtype, type->rank < 0 ? 0 : type->rank, type->sizes);
  tensor->value = value;
  return tensor;
}

PartTensor *partTosaReinterpret(PartTensor *tensor, PartDtype dtype) {
  PartLowering *l = tensor->lowering;
  if (tensor->dtype == dtype || partTosaFailed(l))
    return tensor;
  // At most three tensors deep: permuted, reshaped, value.
  PartTensor *first = NULL;
  for (PartTensor **slot = &first; tensor; tensor = tensor->source) {
    *slot = PART_NEW(&l->arena, PartTensor, 1);
    **slot = *tensor;
    (*slot)->dtype = dtype;
    (*slot)->views = (*slot)->sibling = NULL;
    slot = &(*slot)->source;
  }
  return first;
}

void partTosaAddOperands(MlirOperationState *state, PartTensors tensors) {
  for (size_t i = 0; i < tensors.count; ++i) {
    MlirValue value = partTosaValue(tensors.items[i]);
    mlirOperationStateAddOperands(state, 1, &value);
  }
}

MlirOperation partTosaCreate(PartLowering *l, MlirOperationState *state) {
  if (partTosaFailed(l)) {
    for (intptr_t i = 0; i < state->nRegions; ++i)
      mlirRegionDestroy(state->regions[i]);
    free(state->results);
    free(state->operands);
    free(state->regions);
    free(state->attributes);
    return (MlirOperation){0};
  }
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockAppendOwnedOperation(l->scope.block, op);
  if (partTosaCheck(l, op))
    return op;
  mlirOperationDestroy(op);
  return (MlirOperation){0};
}

PartTensor *partTosaEmit(PartLowering *l, PartDtype dtype, PartInts shape,
                         const PartTosaOp *op) {
  if (partTosaFailed(l))
    return partTosaPlaceholder(l);
  MlirOperationState state =
      mlirOperationStateGet(partRef(op->name), l->location);
  intptr_t count = 0;
  while (count < PartTosaMaxOperands && op->operands[count].ptr)
    ++count;
  if (count)
    mlirOperationStateAddOperands(&state, count, op->operands);
  for (int i = 0; i < PartTosaMaxAttributes && op->attributes[i].name; ++i) {
    MlirNamedAttribute named =
        partNamed(op->attributes[i].name, op->attributes[i].value);
    mlirOperationStateAddAttributes(&state, 1, &named);
  }
  MlirType type = partTosaType(l, dtype, shape.count, shape.items);
  mlirOperationStateAddResults(&state, 1, &type);
  MlirOperation built = partTosaCreate(l, &state);
  if (!built.ptr)
    return partTosaPlaceholder(l);
  PartTensor *result = partTosaNewTensor(l, dtype, shape.count, shape.items);
  result->value = mlirOperationGetResult(built, 0);
  return result;
}

MlirAttribute partTosaI32(PartLowering *l, int64_t value) {
  return mlirIntegerAttrGet(partTosaElementType(l, PartInt32), value);
}

MlirAttribute partTosaArray(PartLowering *l, PartInts values) {
  return mlirDenseI64ArrayGet(l->torch->context, values.count, values.items);
}

MlirAttribute partTosaAttribute(PartLowering *l, const char *text) {
  return mlirAttributeParseGet(l->torch->context, partRef(text));
}
