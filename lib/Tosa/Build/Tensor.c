#include "Tosa/Build/Tensor.h"

#include <inttypes.h>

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
  if (!PART_FAILED(l)) {
    va_list args;
    va_start(args, format);
    l->refusal.reason = reason;
    l->refusal.message = partFormatList(l->refusal.arena, format, args);
    va_end(args);
  }
  return partTosaPlaceholder(l);
}

PartInts partTosaShape(const PartTensor *tensor) {
  PartInts shape = {.count = tensor->rank};
  for (int i = 0; i < tensor->rank; ++i)
    shape.items[i] = tensor->sizes[i];
  return shape;
}

int64_t partTosaElements(const PartTensor *tensor) {
  return partProduct(tensor->sizes, 0, tensor->rank);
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
  bool isKnown = partDtypeInfo(dtype)->kind != PartKindNone;
  return partTypeFromText(l->torch,
                          partSignlessName(isKnown ? dtype : PartInt48));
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
  // The one dtype that TOSA has and torch lacks.
  PartDtype dtype = type->dtype == PartDtypeOther ? PartInt48 : type->dtype;
  PartTensor *tensor =
      partTosaNewTensor(l, dtype, type->rank < 0 ? 0 : type->rank, type->sizes);
  tensor->value = value;
  return tensor;
}

PartTensor *partTosaReinterpret(PartTensor *tensor, PartDtype dtype) {
  PartLowering *l = tensor->lowering;
  if (tensor->dtype == dtype || PART_FAILED(l))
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

PartTosaScope partTosaEnterBlock(PartLowering *l) {
  PartTosaScope outer = l->scope;
  l->scope = (PartTosaScope){.block = mlirBlockCreate(0, NULL, NULL),
                             .id = ++l->serial,
                             .depth = outer.block.ptr ? outer.depth + 1 : 0};
  return outer;
}
