#include "Torch/Ops/Sizes.h"

PartInts partShapeOf(const PartType *type) {
  PartInts shape = {0};
  for (; partIsTensor(type) && shape.count < type->rank; ++shape.count)
    shape.items[shape.count] = type->sizes[shape.count];
  return shape;
}

bool partWrapDim(int64_t dim, int rank, int *out) {
  rank = rank ? rank : 1;
  if (dim < -rank || dim >= rank)
    return false;
  *out = (int)(dim < 0 ? dim + rank : dim);
  return true;
}

bool partSameSizes(const int64_t *a, const int64_t *b, int count) {
  return !count || memcmp(a, b, count * sizeof *a) == 0;
}

bool partSameShape(const PartInts *a, const PartInts *b) {
  return a->count == b->count && partSameSizes(a->items, b->items, a->count);
}

int64_t partProduct(const int64_t *sizes, int from, int to) {
  int64_t product = 1;
  for (int i = from; i < to; ++i) {
    if (sizes[i] < 0)
      return PartDynamic;
    if (__builtin_mul_overflow(product, sizes[i], &product))
      product = INT64_MAX;
  }
  return product;
}

int64_t partClampBound(int64_t bound, int64_t size) {
  bound += bound < 0 ? size : 0;
  return bound < 0 ? 0 : bound > size ? size : bound;
}

bool partBroadcastSize(int64_t *size, int64_t other) {
  if (*size == 1 || (*size < 0 && other != 1))
    *size = other;
  return *size == other || other == 1 || other < 0;
}

bool partBroadcast(PartInts *shape, const PartInts *other) {
  PartInts old = *shape;
  bool fits = true;
  shape->count = old.count > other->count ? old.count : other->count;
  for (int back = 1; back <= shape->count; ++back) {
    int64_t *size = &shape->items[shape->count - back];
    *size = back <= old.count ? old.items[old.count - back] : 1;
    if (back <= other->count)
      fits &= partBroadcastSize(size, other->items[other->count - back]);
  }
  return fits;
}

bool partAdmitsShape(const PartType *type, int rank, const int64_t *sizes) {
  for (int i = 0; i < type->rank && i < rank; ++i)
    if (type->sizes[i] != PartDynamic && type->sizes[i] != sizes[i])
      return false;
  return type->rank == PartUnknownRank || type->rank == rank;
}

PartInts partSplice(PartInts shape, int first, int end, PartInts middle) {
  PartInts result = shape;
  result.count = first < shape.count ? first : shape.count;
  if (result.count < 0)
    result.count = 0;
  for (int i = 0; i < middle.count; ++i)
    partIntsPush(&result, middle.items[i]);
  for (int i = end; i < shape.count; ++i)
    partIntsPush(&result, shape.items[i]);
  return result;
}

PartInts partShapeAlong(int rank, int dim, int64_t size) {
  PartInts shape = {0};
  for (int i = 0; i < rank; ++i)
    partIntsPush(&shape, i == dim ? size : 1);
  return shape;
}

PartInts partSwapOrder(int rank, int a, int b) {
  PartInts order = {0};
  for (int i = 0; i < rank; ++i)
    partIntsPush(&order, i == a ? b : i == b ? a : i);
  return order;
}

PartInts partMoveOrder(int rank, int from, int to) {
  PartInts order = {0};
  for (int i = 0, next = 0; i < rank; ++i) {
    next += next == from;
    partIntsPush(&order, i == to ? from : next++);
  }
  return order;
}

PartInts partTosaReadShape(MlirValue shape) {
  MlirOperation op = partDefiningOp(shape);
  PartInts items = {0};
  MlirAttribute values = partOpIs(op, "tosa.const_shape")
                             ? partGetAttribute(op, "values")
                             : (MlirAttribute){0};
  for (int64_t i = 0; values.ptr && i < mlirElementsAttrGetNumElements(values);
       ++i)
    partIntsPush(&items,
                 (int64_t)mlirDenseElementsAttrGetIndexValue(values, i));
  return items;
}

PartInts partArrayItems(MlirAttribute array) {
  PartInts items = {0};
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(array); ++i)
    partIntsPush(&items, mlirAttributeIsADenseI64Array(array)
                             ? mlirDenseI64ArrayGetElement(array, i)
                             : mlirDenseI32ArrayGetElement(array, i));
  return items;
}

MlirType partBuiltinTensorType(const PartInts *shape, MlirType element) {
  PartInts sizes = *shape;
  for (int i = 0; i < sizes.count; ++i)
    if (sizes.items[i] == PartDynamic)
      sizes.items[i] = mlirShapedTypeGetDynamicSize();
  return mlirRankedTensorTypeGet(sizes.count, sizes.items, element,
                                 (MlirAttribute){0});
}
