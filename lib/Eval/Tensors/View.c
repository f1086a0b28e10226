#include "Eval/Tensors/View.h"

#include "Arrays/Array.h"
#include "Torch/Semantics/Gather.h"

static PartView viewOver(const PartConstant *data) {
  PartView x = {data->dtype, .bytes = (char *)data->bytes};
  for (int dim = 0; dim < data->rank; ++dim) {
    partIntsPush(&x.shape, data->sizes[dim]);
    partIntsPush(&x.strides, data->strides[dim]);
  }
  return x;
}

PartView partViewOf(const PartObject *object) {
  PartView x = viewOver(&object->data);
  x.storage = object->items[0];
  x.isNumber = object->kind != PartTypeTensor;
  return x;
}

static PartInts rowMajorStrides(const PartInts *shape) {
  PartInts strides = *shape;
  for (int dim = 0; dim < shape->count; ++dim)
    strides.items[dim] = partProduct(shape->items, dim + 1, shape->count);
  return strides;
}

PartView partEvalNew(PartEvalCall *c, PartDtype dtype, PartInts shape) {
  static const int64_t Nothing[2] = {0};
  PartView x = {dtype, shape, {shape.count, {0}}, .bytes = (char *)Nothing};
  PartArray array = {.dtype = dtype, shape.count, shape.items};
  if (!PART_EVAL_NEEDS(c, partDtypeInfo(dtype)->bytes, "a dtype is unknown") ||
      !PART_EVAL_NEEDS(c, partArrayCount(&array),
                       "a tensor has a negative size, or more than 16 GiB") ||
      !partEvalSpend(c, (double)array.count))
    return x;
  x.storage =
      partObjectCreate(c->eval, PartTypeOther, 0, partArrayBytes(&array));
  if (!PART_EVAL_NEEDS(c, x.storage, "the run is out of memory"))
    return x;
  PART_PUSH(&c->scratch, &c->held, x.storage);
  x.bytes = (char *)x.storage->data.bytes;
  x.strides = rowMajorStrides(&shape);
  return x;
}

PartView partEvalImport(PartEvalCall *c, const PartConstant *data) {
  size_t width = partDtypeInfo(data->dtype)->bytes;
  PartView x = viewOver(data);
  if (width && x.dtype != PartBool && partViewCount(&x) &&
      (uintptr_t)x.bytes % width == 0)
    return x;
  x = partEvalNew(c, x.dtype, x.shape);
  if (!PART_FAILED(c))
    partGatherElements(data, x.bytes);
  return x;
}

static PartView numberOf(PartEvalCall *c, PartDtype dtype, const void *value) {
  PartView x = partEvalNew(c, dtype, (PartInts){0});
  if (!PART_FAILED(c))
    memcpy(x.bytes, value, sizeof(int64_t));
  x.isNumber = true;
  return x;
}

PartView partEvalNumber(PartEvalCall *c, double value) {
  return numberOf(c, PartFloat64, &value);
}

PartView partEvalInteger(PartEvalCall *c, int64_t value) {
  return numberOf(c, PartInt64, &value);
}

PartView partEvalIota(PartEvalCall *c, int rank, int dim, int64_t size) {
  PartView x = partEvalNew(c, PartInt64, partShapeAlong(rank, dim, size));
  for (int64_t i = 0; i < size && !PART_FAILED(c); ++i)
    ((int64_t *)x.bytes)[i] = i;
  return x;
}

PartView partEvalCopy(PartEvalCall *c, PartView x, PartDtype dtype,
                      PartInts shape) {
  PartView copy = partEvalNew(c, dtype, shape);
  // What is repeated is converted only once.
  if (x.dtype != dtype && partViewCount(&x) < partViewCount(&copy)) {
    PartView converted = partEvalNew(c, dtype, x.shape);
    partEvalAssign(c, converted, x);
    x = converted;
  }
  partEvalAssign(c, copy, x);
  return copy;
}

PartView partEvalPacked(PartEvalCall *c, PartView x, PartDtype dtype) {
  PartInts strides = rowMajorStrides(&x.shape);
  for (int dim = 0; dim < x.shape.count; ++dim)
    if (x.shape.items[dim] > 1 && x.strides.items[dim] != strides.items[dim])
      return partEvalCopy(c, x, dtype, x.shape);
  x.strides = strides;
  return partEvalCast(c, x, dtype);
}

PartView partEvalCast(PartEvalCall *c, PartView x, PartDtype dtype) {
  return x.dtype == dtype ? x : partEvalCopy(c, x, dtype, x.shape);
}

PartView partEvalReshape(PartEvalCall *c, PartView x, PartInts shape) {
  PartInts strides = {.count = shape.count};
  // Sizes of one can come and go without a copy.
  bool keepsStrides = PART_EVAL_FITS(
      c, partProduct(shape.items, 0, shape.count) == partViewCount(&x));
  for (int dim = 0, old = 0; dim < shape.count && keepsStrides; ++dim) {
    if (shape.items[dim] == 1)
      continue;
    while (old < x.shape.count && x.shape.items[old] == 1)
      ++old;
    keepsStrides =
        old < x.shape.count && x.shape.items[old] == shape.items[dim];
    strides.items[dim] = keepsStrides ? x.strides.items[old++] : 0;
  }
  if (!keepsStrides && !PART_FAILED(c)) {
    x = partEvalPacked(c, x, x.dtype);
    strides = rowMajorStrides(&shape);
  }
  x.shape = shape;
  x.strides = strides;
  return x;
}

PartView partEvalPad(PartEvalCall *c, PartView x, const PartInts *before,
                     const PartInts *after, PartView fill) {
  PartInts shape = x.shape;
  for (int dim = 0; dim < shape.count; ++dim)
    shape.items[dim] += before->items[dim] + after->items[dim];
  PartView padded = partEvalCopy(c, fill, x.dtype, shape), inside = padded;
  for (int dim = 0; dim < shape.count; ++dim) {
    int64_t front = before->items[dim], back = after->items[dim];
    int64_t count =
        x.shape.items[dim] + (front < 0 ? front : 0) + (back < 0 ? back : 0);
    x = partViewSlice(x, dim, front < 0 ? -front : 0, count, 1);
    inside = partViewSlice(inside, dim, front > 0 ? front : 0, count, 1);
  }
  partEvalAssign(c, inside, x);
  return padded;
}

PartView partViewPermute(PartView x, PartInts order) {
  PartView permuted = x;
  for (int dim = 0; dim < x.shape.count; ++dim) {
    permuted.shape.items[dim] = x.shape.items[order.items[dim]];
    permuted.strides.items[dim] = x.strides.items[order.items[dim]];
  }
  return permuted;
}

PartView partViewSlice(PartView x, int dim, int64_t start, int64_t count,
                       int64_t step) {
  x.shape.items[dim] = count > 0 ? count : 0;
  if (partViewCount(&x))
    x.bytes = partViewAt(&x, start * x.strides.items[dim]);
  x.strides.items[dim] *= count > 1 ? step : 1;
  return x;
}

PartView partViewLift(PartView x) {
  if (!x.shape.count)
    x.shape = x.strides = PART_INTS(1);
  return x;
}
