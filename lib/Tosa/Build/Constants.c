// A constant is bytes and strides, so that slicing and permuting it are free
// and its elements are copied once, when an op reads it.
#include "Tosa/Build/Constants.h"
#include "Bridge/Resources.h"

#include "Torch/Semantics/Gather.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// Smaller constants are written inline, and larger ones as resources.
enum { InlineBytes = 256, MaxComputedElements = 1 << 24 };

static size_t widthOf(const PartTensor *tensor) {
  return partDtypeInfo(tensor->dtype)->bytes;
}

PartTensor *partTosaConstant(PartLowering *l, PartConstant constant) {
  PartTensor *tensor =
      partTosaNewTensor(l, constant.dtype, constant.rank, constant.sizes);
  tensor->form = PartFormConstant;
  tensor->bytes = constant.bytes;
  tensor->strides = constant.strides;
  return tensor;
}

static PartTensor *newView(PartLowering *l, PartDtype dtype, PartInts shape,
                           const char *bytes, bool isSplat) {
  return partTosaConstant(l, partConstantOver(&l->arena, dtype, shape.count,
                                              shape.items, bytes, isSplat));
}

static PartTensor *allocate(PartLowering *l, PartDtype dtype, PartInts shape) {
  size_t count = (size_t)partProduct(shape.items, 0, shape.count);
  return newView(
      l, dtype, shape,
      partArenaAlloc(&l->arena, count + 1, partDtypeInfo(dtype)->bytes), false);
}

PartTensor *partTosaNewConstant(PartLowering *l, PartDtype dtype,
                                PartInts shape) {
  int64_t count = partProduct(shape.items, 0, shape.count);
  if (count < 0 || count > MaxComputedElements)
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "it needs a table of %" PRId64
                   " elements, and at most %d are stored",
                   count, MaxComputedElements);
  if (!partHasArithmetic(dtype))
    partTosaRefuse(l, PartReasonDtype, "constants cannot be computed in %s",
                   partDtypeInfo(dtype)->name);
  return PART_FAILED(l) ? partTosaPlaceholder(l) : allocate(l, dtype, shape);
}

void partTosaSetNumber(PartTensor *constant, int64_t index, double value) {
  if (constant->bytes)
    partStoreNumber(constant->dtype,
                    (char *)constant->bytes + (index * widthOf(constant)),
                    value);
}

void partTosaSetInteger(PartTensor *constant, int64_t index, int64_t value) {
  if (constant->bytes)
    partStoreInteger(constant->dtype,
                     (char *)constant->bytes + (index * widthOf(constant)),
                     value);
}

PartTensor *partTosaSplat(PartLowering *l, PartDtype dtype, PartInts shape,
                          double value) {
  char *bytes = PART_NEW(&l->arena, char, 2 * sizeof(double));
  if (partHasArithmetic(dtype))
    partStoreNumber(dtype, bytes, value);
  else if (value != 0)
    return partTosaRefuse(l, PartReasonDtype,
                          "constants cannot be computed in %s",
                          partDtypeInfo(dtype)->name);
  return newView(l, dtype, shape, bytes, true);
}

PartTensor *partTosaScalar(PartLowering *l, PartDtype dtype, double value) {
  return partTosaSplat(l, dtype, (PartInts){0}, value);
}

PartTensor *partTosaInteger(PartLowering *l, int64_t value) {
  PartTensor *tensor = partTosaScalar(l, PartInt64, 0);
  partTosaSetInteger(tensor, 0, value);
  return tensor;
}

static PartTensor *readResource(PartLowering *l, MlirAttribute attribute,
                                PartDtype dtype, PartInts shape) {
  MlirStringRef bytes = partResourceBytes(attribute);
  if (!bytes.data && dtype == PartInt64 && !partTosaHas(l->spec, PartTosaInt64))
    return partTosaRefuse(l, PartReasonDtype,
                          "the values of an int64 constant are elided, so "
                          "they may not fit int32");
  if (!bytes.data) {
    MlirType type = partTosaType(l, dtype, shape.count, shape.items);
    return partTosaEmit(
        l, dtype, shape,
        &(PartTosaOp){
            "tosa.const",
            .attributes = {{"values", partResourceWithType(attribute, type)}}});
  }
  int64_t wanted =
      partTypeBytes(partTypeInfo(l->torch, mlirAttributeGetType(attribute)));
  if ((int64_t)bytes.length != wanted)
    return partTosaRefuse(l, PartReasonArgument,
                          "a constant needs %" PRId64
                          " bytes, and its resource has %zu",
                          wanted, bytes.length);
  PartTensor *tensor = newView(l, dtype, shape, bytes.data, false);
  tensor->resource = attribute;
  return tensor;
}

PartTensor *partTosaLiteral(PartLowering *l, MlirAttribute attribute,
                            PartDtype dtype) {
  bool isResource = mlirAttributeIsADenseResourceElements(attribute);
  if (!isResource && !mlirAttributeIsADenseElements(attribute))
    return partTosaRefuse(l, PartReasonArgument,
                          "a constant is neither dense nor a resource");
  const PartType *type =
      partTypeInfo(l->torch, mlirAttributeGetType(attribute));
  unsigned width = partDtypeInfo(dtype)->bytes;
  if (!partIsTensor(type) || type->rank < 0 || !width ||
      partDtypeInfo(type->dtype)->bytes != width ||
      partDtypeInfo(type->dtype)->kind != partDtypeInfo(dtype)->kind)
    return partTosaRefuse(l, PartReasonDtype, "a constant of %s holds %s",
                          partDtypeInfo(dtype)->name,
                          partTypeText(&l->arena, type->type));
  PartInts shape = partShapeOf(type);
  PartTensor *tensor =
      isResource ? readResource(l, attribute, dtype, shape)
                 : partTosaConstant(
                       l, partReadLiteral(l->torch, &l->arena, attribute));
  // A signless literal may stand for an unsigned dtype.
  if (!isResource)
    tensor->dtype = dtype;
  // No verdict depends on the values of weights, so a trial does not copy them.
  if (l->isTrial && tensor->bytes && partIsFloat(dtype) && type->elements > 1)
    return partTosaSplat(l, dtype, shape, partHasArithmetic(dtype));
  return tensor;
}

bool partTosaIsConstant(const PartTensor *tensor) {
  return tensor->form == PartFormConstant && partHasArithmetic(tensor->dtype);
}

static bool hasOneValue(const PartTensor *constant) {
  for (int i = 0; i < constant->rank; ++i)
    if (constant->strides[i] && constant->sizes[i] > 1)
      return false;
  return true;
}

bool partTosaIsSplat(const PartTensor *tensor) {
  return partTosaIsConstant(tensor) && hasOneValue(tensor);
}

static bool isPacked(const PartTensor *constant) {
  for (int i = 0; i < constant->rank; ++i)
    if (constant->sizes[i] > 1 &&
        constant->strides[i] !=
            partProduct(constant->sizes, i + 1, constant->rank))
      return false;
  return true;
}

static const char *addressOf(const PartTensor *constant, int64_t index) {
  PartConstant elements = partTosaElementsOf(constant);
  return partElementAt(&elements, index);
}

double partTosaNumberAt(const PartTensor *constant, int64_t index) {
  return partLoadNumber(constant->dtype, addressOf(constant, index));
}

int64_t partTosaIntegerAt(const PartTensor *constant, int64_t index) {
  return partLoadInteger(constant->dtype, addressOf(constant, index));
}

static void copyElements(char *to, const PartTensor *from) {
  PartConstant elements = partTosaElementsOf(from);
  if (from->bytes)
    partGatherElements(&elements, to);
}

PartTensor *partTosaPack(PartTensor *constant) {
  if (constant->form != PartFormConstant || isPacked(constant))
    return constant;
  PartTensor *packed =
      allocate(constant->lowering, constant->dtype, partTosaShape(constant));
  copyElements((char *)packed->bytes, constant);
  packed->resource = constant->resource;
  return packed;
}

PartTensor *partTosaConvertConstant(PartTensor *constant, PartDtype dtype) {
  PartLowering *l = constant->lowering;
  bool isSplat = hasOneValue(constant);
  PartInts shape = partTosaShape(constant);
  PartTensor *result =
      isSplat ? partTosaSplat(l, dtype, shape, 0) : allocate(l, dtype, shape);
  const char *from = isSplat ? constant->bytes : partTosaPack(constant)->bytes;
  int64_t count = isSplat ? 1 : partTosaElements(constant);
  for (int64_t i = 0; i < count; ++i, from += widthOf(constant))
    if (partIsFloat(constant->dtype))
      partTosaSetNumber(result, i, partLoadNumber(constant->dtype, from));
    else
      partTosaSetInteger(result, i, partLoadInteger(constant->dtype, from));
  result->resource = constant->resource;
  return result;
}

PartTensor *partTosaScaleConstant(PartTensor *constant, int axis,
                                  const double *factors) {
  PartDtype dtype = constant->dtype;
  PartTensor *result =
      allocate(constant->lowering, dtype, partTosaShape(constant));
  copyElements((char *)result->bytes, constant);
  result->resource = constant->resource;
  int64_t run = partProduct(constant->sizes, axis + 1, constant->rank);
  int64_t runs = partProduct(constant->sizes, 0, axis + 1);
  size_t width = widthOf(constant);
  char *at = (char *)result->bytes;
  for (int64_t i = 0; i < runs; ++i) {
    double factor = factors[i % constant->sizes[axis]];
    for (int64_t j = 0; j < run; ++j, at += width)
      partStoreNumber(dtype, at, partLoadNumber(dtype, at) * factor);
  }
  return result;
}

static void freeBytes(void *userData, const void *bytes, size_t size,
                      size_t alignment) {
  (void)userData;
  (void)size;
  (void)alignment;
  free((void *)bytes);
}

// MLIR would tell equal names apart too, but by a linear search.
static const char *nameFor(const PartTensor *constant) {
  PartLowering *l = constant->lowering;
  MlirStringRef source = constant->resource.ptr
                             ? partResourceName(constant->resource)
                             : partRef("constant");
  size_t earlier =
      partStringMapAt(&l->torch->arena, &l->resourceNames, source)->index++;
  return earlier ? partFormat(&l->arena, "%.*s.tosa%zu", PART_SLICE(source),
                              earlier)
                 : partFormat(&l->arena, "%.*s.tosa", PART_SLICE(source));
}

static MlirAttribute newResource(const PartTensor *constant, MlirType type) {
  size_t size = partTosaElements(constant) * widthOf(constant);
  char *bytes = malloc(size);
  if (!bytes)
    abort();
  copyElements(bytes, constant);
  return mlirUnmanagedDenseResourceElementsAttrGet(
      type, partRef(nameFor(constant)), bytes, size, widthOf(constant), false,
      freeBytes, NULL);
}

// A weight that several ops or partitions read in one order is stored once.
static MlirAttribute resourceFor(const PartTensor *constant, MlirType type) {
  PartLowering *l = constant->lowering;
  MlirStringRef whole = constant->resource.ptr
                            ? partResourceBytes(constant->resource)
                            : (MlirStringRef){0};
  if (constant->bytes == whole.data && isPacked(constant) &&
      whole.length == partTosaElements(constant) * widthOf(constant))
    return partResourceWithType(constant->resource, type);
  if ((uintptr_t)constant->bytes - (uintptr_t)whole.data >= whole.length)
    return newResource(constant, type);
  int64_t key[(2 * PartMaxRank) + 1] = {(intptr_t)constant->bytes};
  size_t length = 1;
  for (int i = 0; i < constant->rank; ++i)
    if (constant->sizes[i] > 1) {
      key[length++] = constant->sizes[i];
      key[length++] = constant->strides[i];
    }
  PartMapValue *known = partStringMapAt(
      &l->torch->arena, &l->resources,
      mlirStringRefCreate((const char *)key, length * sizeof *key));
  if (!known->constant)
    known->constant = newResource(constant, type).ptr;
  return partResourceWithType((MlirAttribute){known->constant}, type);
}

static MlirAttribute attributeFor(PartTensor *constant, MlirType type) {
  PartLowering *l = constant->lowering;
  // A resource would outlive a trial, whose values nothing reads.
  bool isSplat = hasOneValue(constant) || l->isTrial;
  size_t count = isSplat ? 1 : (size_t)partTosaElements(constant);
  if (constant->dtype != PartBool && count * widthOf(constant) > InlineBytes &&
      (constant->resource.ptr || partIsFloat(constant->dtype)))
    return resourceFor(constant, type);
  const char *bytes = isSplat ? constant->bytes : partTosaPack(constant)->bytes;
  if (constant->dtype != PartBool)
    return mlirDenseElementsAttrRawBufferGet(type, count * widthOf(constant),
                                             bytes);
  int *truths = PART_NEW(&l->arena, int, count);
  for (size_t i = 0; i < count; ++i)
    truths[i] = bytes[i] != 0;
  return mlirDenseElementsAttrBoolGet(type, (intptr_t)count, truths);
}

static MlirValue buildOnce(PartLowering *l, const char *name,
                           MlirAttribute values, MlirType type) {
  PartMapValue *known =
      partPointerMapAt(&l->arena, &l->scope.constants, values.ptr);
  if (!known->constant) {
    MlirOperationState state =
        mlirOperationStateGet(partRef(name), l->location);
    MlirNamedAttribute named = partNamed("values", values);
    mlirOperationStateAddAttributes(&state, 1, &named);
    mlirOperationStateAddResults(&state, 1, &type);
    MlirOperation op = partTosaCreate(l, &state);
    known->constant = op.ptr ? mlirOperationGetResult(op, 0).ptr : NULL;
  }
  return (MlirValue){known->constant};
}

MlirValue partTosaBuildConstant(PartTensor *constant) {
  PartLowering *l = constant->lowering;
  int64_t count = partTosaElements(constant);
  if (count == PartDynamic)
    partTosaRefuse(l, PartReasonDynamicShape,
                   "it needs a constant of dynamic size");
  if (!count)
    partTosaRefuse(l, PartReasonArgument,
                   "it needs a tensor of size 0, and TOSA's least size is 1");
  if (PART_FAILED(l))
    return (MlirValue){0};
  MlirType type =
      partTosaType(l, constant->dtype, constant->rank, constant->sizes);
  return buildOnce(l, "tosa.const", attributeFor(constant, type), type);
}

MlirValue partTosaZeroPoint(PartLowering *l, PartDtype dtype, int64_t value) {
  if (dtype != PartInt48)
    return partTosaBuildConstant(
        partTosaSplat(l, dtype, PART_INTS(1), (double)value));
  MlirType type = partTosaType(l, dtype, 1, (int64_t[]){1});
  MlirAttribute number =
      mlirIntegerAttrGet(partTosaElementType(l, dtype), value);
  return buildOnce(l, "tosa.const", mlirDenseElementsAttrSplatGet(type, number),
                   type);
}

MlirValue partTosaShapeValue(PartLowering *l, PartInts values) {
  int64_t count = values.count;
  MlirType type = mlirRankedTensorTypeGet(
      1, &count, mlirIndexTypeGet(l->torch->context), mlirAttributeGetNull());
  char name[32];
  snprintf(name, sizeof name, "!tosa.shape<%d>", values.count);
  return buildOnce(l, "tosa.const_shape",
                   mlirDenseElementsAttrRawBufferGet(
                       type, count * sizeof *values.items, values.items),
                   partTypeFromText(l->torch, name));
}

bool partTosaReadBuilt(PartLowering *l, MlirValue value, PartConstant *out) {
  MlirOperation op = partDefiningOp(value);
  if (!partOpIs(op, "tosa.const") ||
      !partHasArithmetic(partTypeOf(l->torch, value)->dtype) ||
      !partIsReadable(l->torch, partGetAttribute(op, "values")))
    return false;
  *out = partReadLiteral(l->torch, &l->arena, partGetAttribute(op, "values"));
  return true;
}
