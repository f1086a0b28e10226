#include "Runner/Array.h"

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
  if (a->dtype != b->dtype || a->rank != b->rank)
    return false;
  for (int i = 0; i < a->rank; ++i)
    if (a->sizes[i] != b->sizes[i])
      return false;
  return true;
}

bool partArrayHolds(PartDtype dtype) {
  return (dtype >= PartBool && dtype <= PartUInt64) ||
         (dtype >= PartFloat16 && dtype <= PartFloat64);
}

static double fromHalf(unsigned bits) {
  int exponent = (int)(bits >> 10) & 31;
  unsigned fraction = bits & 1023;
  double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                : exponent     ? ldexp(fraction + 1024, exponent - 25)
                               : ldexp(fraction, -24);
  return bits & 0x8000 ? -size : size;
}

long double partArrayAt(const PartArray *array, size_t index) {
  union {
    uint64_t bits;
    uint32_t word;
    float f32;
    double f64;
  } element = {0};
  unsigned bytes = partDtypeInfo(array->dtype)->bytes;
  memcpy(&element, array->data + index * bytes, bytes);
  switch (array->dtype) {
  case PartInt8:
    return (int8_t)element.bits;
  case PartInt16:
    return (int16_t)element.bits;
  case PartInt32:
    return (int32_t)element.bits;
  case PartInt64:
    return (int64_t)element.bits;
  case PartFloat16:
    return fromHalf(element.word);
  case PartBFloat16:
    element.word <<= 16;
    return element.f32;
  case PartFloat32:
    return element.f32;
  case PartFloat64:
    return element.f64;
  default:
    return element.bits;
  }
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
