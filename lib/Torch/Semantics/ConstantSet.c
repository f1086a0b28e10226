#include "Torch/Semantics/ConstantSet.h"

#include "Support/File.h"
#include "Torch/Semantics/Gather.h"

// Constants with one fingerprint are compared in full with this many others.
enum { Samples = 32, SampleBytes = 8, MostLookalikes = 8 };

// The layout and a few samples, so that unequal weights are hardly read.
static void takeFingerprint(const PartConstant *constant, PartText *out) {
  MlirStringRef storage = partStorageOf(constant);
  size_t layoutBytes = (size_t)constant->rank * sizeof(int64_t);
  partTextPrintf(out, "%d %d ", constant->dtype, constant->rank);
  partTextAppend(out,
                 (MlirStringRef){(const char *)constant->sizes, layoutBytes});
  partTextAppend(out,
                 (MlirStringRef){(const char *)constant->strides, layoutBytes});
  if (storage.length <= (size_t)Samples * SampleBytes) {
    partTextAppend(out, storage);
    return;
  }
  size_t step = (storage.length - SampleBytes) / (Samples - 1);
  for (size_t i = 0; i < Samples; ++i)
    partTextAppend(out,
                   (MlirStringRef){storage.data + (i * step), SampleBytes});
}

size_t partConstantSetAdd(PartArena *arena, PartConstantSet *set,
                          const PartConstant *constant) {
  PartText key = {.arena = arena};
  takeFingerprint(constant, &key);
  partDropPages(partStorageOf(constant));
  for (int i = 0; i < MostLookalikes; ++i, partTextAppend(&key, partRef("'"))) {
    PartMapValue *known =
        partStringMapAt(arena, &set->byFingerprint, partTextRef(&key));
    if (!known->index) {
      known->index = set->items.count + 1;
      break;
    }
    if (partHaveSameBytes(set->items.items[known->index - 1], constant))
      return known->index - 1;
  }
  PART_PUSH(arena, &set->items, constant);
  return set->items.count - 1;
}
