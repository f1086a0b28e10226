#include "Pte/Segments.h"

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

size_t partSegmentAdd(PartArena *arena, PartSegment *segment,
                      const PartConstant *constant) {
  PartText key = {.arena = arena};
  takeFingerprint(constant, &key);
  partDropPages(partStorageOf(constant));
  for (int i = 0; i < MostLookalikes; ++i, partTextAppend(&key, partRef("'"))) {
    PartMapValue *known =
        partStringMapAt(arena, &segment->byFingerprint, partTextRef(&key));
    if (!known->index) {
      known->index = segment->pieces.count + 1;
      break;
    }
    const PartConstant *other = segment->pieces.items[known->index - 1];
    if (other->bytes == constant->bytes ||
        partSame(partStorageOf(other), partStorageOf(constant)))
      return known->index - 1;
  }
  int64_t offset = partAlignUp(segment->bytes, PartPteAlignment);
  PART_PUSH(arena, &segment->pieces, constant);
  PART_PUSH(arena, &segment->offsets, offset);
  segment->bytes = offset + partConstantBytes(constant);
  return segment->pieces.count - 1;
}

void partWriteZeros(int64_t count, MlirStringCallback write, void *userData) {
  static const char Zeros[128];
  write(mlirStringRefCreate(Zeros, (size_t)count), userData);
}

void partSegmentWrite(const PartSegment *segment, MlirStringCallback write,
                      void *userData) {
  int64_t end = 0;
  for (size_t i = 0; i < segment->pieces.count; ++i) {
    partWriteZeros(segment->offsets.items[i] - end, write, userData);
    partStreamElements(segment->pieces.items[i], write, userData);
    end =
        segment->offsets.items[i] + partConstantBytes(segment->pieces.items[i]);
  }
}
