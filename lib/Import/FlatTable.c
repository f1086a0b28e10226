#include "Import/FlatTable.h"

enum { Offset = sizeof(uint32_t), Slot = sizeof(uint16_t) };

static bool holds(PartFlatFile *file, PartFlatPlace place, uint64_t size) {
  bool isInside =
      place <= file->bytes.length && size <= file->bytes.length - place;
  file->isDamaged |= !isInside;
  return isInside;
}

uint64_t partFlatNumberAt(PartFlatFile *file, PartFlatPlace place,
                          size_t size) {
  uint64_t number = 0;
  if (place && holds(file, place, size))
    memcpy(&number, file->bytes.data + place, size);
  return number;
}

static PartFlatPlace follow(PartFlatFile *file, PartFlatPlace place) {
  return place + partFlatNumberAt(file, place, Offset);
}

PartFlatPlace partFlatRoot(PartFlatFile *file) {
  uint32_t root = 0;
  if (holds(file, 0, Offset))
    memcpy(&root, file->bytes.data, Offset);
  return root;
}

// A table starts with the distance back to its slots, which follow two sizes.
static PartFlatPlace placeOf(PartFlatFile *file, PartFlatPlace table,
                             unsigned field) {
  PartFlatPlace slots =
      table - (uint64_t)(int32_t)partFlatNumberAt(file, table, Offset);
  uint64_t slot = ((uint64_t)field + 2) * Slot;
  uint64_t distance = slot < partFlatNumberAt(file, slots, Slot)
                          ? partFlatNumberAt(file, slots + slot, Slot)
                          : 0;
  return distance ? table + distance : 0;
}

uint64_t partFlatNumber(PartFlatFile *file, PartFlatPlace table, unsigned field,
                        size_t size) {
  return partFlatNumberAt(file, placeOf(file, table, field), size);
}

PartFlatPlace partFlatChild(PartFlatFile *file, PartFlatPlace table,
                            unsigned field) {
  return follow(file, placeOf(file, table, field));
}

MlirStringRef partFlatBytes(PartFlatFile *file, PartFlatPlace vector,
                            size_t size) {
  uint64_t length = partFlatNumberAt(file, vector, Offset) * size;
  return length && holds(file, vector + Offset, length)
             ? mlirStringRefCreate(file->bytes.data + vector + Offset, length)
             : partRef("");
}

PartFlatPlace partFlatItem(PartFlatFile *file, PartFlatPlace vector,
                           size_t index) {
  return index < partFlatBytes(file, vector, Offset).length / Offset
             ? follow(file, vector + ((index + 1) * Offset))
             : 0;
}
