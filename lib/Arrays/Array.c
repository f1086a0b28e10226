#include "Arrays/Array.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Elements.h"

#include <inttypes.h>
#include <math.h>

bool partArrayCount(PartArray *array) {
  size_t limit = PART_MAX_ARRAY_BYTES / partDtypeInfo(array->dtype)->bytes;
  size_t count = 1;
  bool isEmpty = false;
  for (int i = 0; i < array->rank; ++i) {
    size_t size = (size_t)array->sizes[i];
    if (array->sizes[i] < 0 || size > limit / count)
      return false;
    isEmpty = isEmpty || !size;
    count *= size ? size : 1;
  }
  array->count = isEmpty ? 0 : count;
  return true;
}

size_t partArrayBytes(const PartArray *array) {
  return array->count * partDtypeInfo(array->dtype)->bytes;
}

const PartArray *partArrayFind(const PartArrays *arrays, const char *name) {
  for (size_t i = 0; i < arrays->count; ++i)
    if (strcmp(arrays->items[i].name, name) == 0)
      return &arrays->items[i];
  return NULL;
}

bool partArraysAreAlike(const PartArray *a, const PartArray *b) {
  return a->dtype == b->dtype && a->rank == b->rank &&
         partSameSizes(a->sizes, b->sizes, a->rank);
}

bool partArrayHolds(PartDtype dtype) {
  return (dtype >= PartBool && dtype <= PartUInt64) ||
         (dtype >= PartFloat16 && dtype <= PartFloat64);
}

long double partArrayAt(const PartArray *array, size_t index) {
  const char *bytes =
      array->data + (index * partDtypeInfo(array->dtype)->bytes);
  if (partIsFloat(array->dtype))
    return partLoadNumber(array->dtype, bytes);
  int64_t integer = partLoadInteger(array->dtype, bytes);
  return array->dtype == PartUInt64 ? (long double)(uint64_t)integer
                                    : (long double)integer;
}

const char *partShapeText(PartArena *arena, PartDtype dtype, int rank,
                          const int64_t *sizes) {
  PartText text = {.arena = arena};
  partTextPrintf(&text, "%s[%s", partDtypeInfo(dtype)->name,
                 rank == PartUnknownRank ? "*" : "");
  for (int i = 0; i < rank; ++i) {
    partTextAppend(&text, partRef(i ? "," : ""));
    if (sizes[i] == PartDynamic)
      partTextAppend(&text, partRef("?"));
    else
      partTextPrintf(&text, "%" PRId64, sizes[i]);
  }
  partTextAppend(&text, partRef("]"));
  return partTextRef(&text).data;
}

const char *partArrayShapeText(PartArena *arena, const PartArray *array) {
  return partShapeText(arena, array->dtype, array->rank, array->sizes);
}

const char *partArrayElementText(PartArena *arena, const PartArray *array,
                                 size_t index) {
  long double value = partArrayAt(array, index);
  if (isnan(value))
    return "nan";
  return partIsFloat(array->dtype) ? partFormat(arena, "%.7Lg", value)
                                   : partFormat(arena, "%.0Lf", value);
}
