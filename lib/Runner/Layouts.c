#include "Runner/Layouts.h"

#include "Runner/Compare.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Elements.h"

#include <math.h>

enum { Samples = 1024, SampleStride = 7919 };

static PartInts squeezed(const PartArray *array) {
  PartInts shape = {0};
  for (int i = 0; i < array->rank; ++i)
    if (array->sizes[i] != 1)
      partIntsPush(&shape, array->sizes[i]);
  if (shape.count > PartMostPermutedDims)
    shape = PART_INTS((int64_t)array->count);
  return shape;
}

// Where the model's element `index` lies in the source.
static size_t locate(const PartInts *shape, const int *order, size_t index) {
  size_t places[PartMostPermutedDims] = {0}, at = 0;
  for (int i = PartMostPermutedDims - 1; i >= 0; --i) {
    if (i >= shape->count)
      continue;
    places[i] = index % (size_t)shape->items[i];
    index /= (size_t)shape->items[i];
  }
  for (int i = 0; i < shape->count && i < PartMostPermutedDims; ++i)
    at = (at * (size_t)shape->items[order[i]]) + places[order[i]];
  return at;
}

// TOSA has no uint8: a lowering shifts it to int8, or keeps its bits.
static long double elementOf(const PartArray *source, size_t index,
                             PartDtype wanted, bool isShifted) {
  long double value = partArrayAt(source, index);
  if (wanted != PartUInt8 || source->dtype != PartInt8)
    return value;
  return isShifted ? value + 128 : value + (value < 0 ? 256 : 0);
}

static void measure(PartPairing *layout, const PartArray *want,
                    const PartInts *shape) {
  size_t count = want->count < Samples ? want->count : Samples;
  double error = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0, n = (double)count;
  for (size_t i = 0; i < count; ++i) {
    size_t index =
        count == want->count ? i : partMixBits(i * SampleStride) % want->count;
    double a =
        (double)elementOf(layout->source, locate(shape, layout->order, index),
                          want->dtype, layout->isShifted);
    double b = (double)partArrayAt(want, index);
    error += fmin((double)partDistance(a, b), 1e30);
    if (!isfinite(a) || !isfinite(b))
      continue;
    x += a, y += b, xx += a * a, yy += b * b, xy += a * b;
  }
  double spread = ((n * xx) - (x * x)) * ((n * yy) - (y * y));
  layout->error = error / n;
  layout->misfit =
      spread > 0 ? 1 - (fabs((n * xy) - (x * y)) / sqrt(spread)) : 1;
}

// A fault that scales or shifts a value leaves its correlation.
static bool isClearlyBetter(const PartPairing *a, const PartPairing *b) {
  return !b->source || a->error < b->error / 4 ||
         (b->error >= a->error / 4 && a->misfit + 1e-6 < 0.8 * b->misfit);
}

// In the order of a dictionary, so that the model's own order comes first.
static bool nextOrder(int *order, int count) {
  int i = count - 2, j = count - 1;
  while (i >= 0 && order[i] > order[i + 1])
    --i;
  if (i < 0)
    return false;
  while (order[j] < order[i])
    --j;
  int held = order[i];
  order[i] = order[j];
  order[j] = held;
  for (++i, j = count - 1; i < j; ++i, --j) {
    held = order[i];
    order[i] = order[j];
    order[j] = held;
  }
  return true;
}

static bool isPermutationOf(const PartInts *own, const PartInts *shape,
                            const int *order) {
  for (int i = 0; i < own->count && own->count == shape->count; ++i)
    if (own->items[i] != shape->items[order[i]])
      return false;
  return own->count == shape->count;
}

// Whether one shape only splits and joins neighbours of the other.
static bool isReshapeOf(const PartInts *own, const PartInts *shape,
                        const int *order) {
  int64_t a = 1, b = 1;
  for (int i = 0, j = 0; i < own->count && j < shape->count;) {
    if (a <= b)
      a *= own->items[i++];
    else
      b *= shape->items[order[j++]];
    if (a % b && b % a)
      return false;
  }
  return true;
}

bool partTryLayouts(const PartArray *source, const PartArray *want,
                    bool isQuantized, PartPairing *best) {
  const PartDtypeInfo *a = partDtypeInfo(source->dtype);
  const PartDtypeInfo *b = partDtypeInfo(want->dtype);
  if (source->count != want->count || !want->count || a->kind != b->kind ||
      (isQuantized && a->bytes != b->bytes))
    return false;
  PartInts shape = squeezed(want), own = squeezed(source);
  // Orders that give the very shape come first, then those that a reshape could
  // follow, and the model's own at last.
  for (int round = 0; round < 3; ++round) {
    PartPairing layout = {source, {0, 1, 2, 3, 4, 5}, .isShifted = isQuantized};
    do {
      if (round == 0 ? !isPermutationOf(&own, &shape, layout.order)
                     : round == 1 && !isReshapeOf(&own, &shape, layout.order))
        continue;
      measure(&layout, want, &shape);
      if (isClearlyBetter(&layout, best))
        *best = layout;
    } while (round < 2 && nextOrder(layout.order, shape.count));
  }
  return best->source == source;
}

PartArray partApplyLayout(PartArena *arena, const PartPairing *layout,
                          const PartArray *like) {
  PartArray array = *like;
  PartInts shape = squeezed(like);
  size_t width = partDtypeInfo(like->dtype)->bytes;
  array.data = partArenaAlloc(arena, like->count + 1, width);
  for (size_t i = 0; i < like->count; ++i) {
    size_t at = locate(&shape, layout->order, i);
    if (layout->source->dtype == like->dtype)
      memcpy(array.data + (i * width), layout->source->data + (at * width),
             width);
    else
      partStoreNumber(like->dtype, array.data + (i * width),
                      (double)elementOf(layout->source, at, like->dtype,
                                        layout->isShifted));
  }
  return array;
}
