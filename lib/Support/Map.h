// These hash maps live in an arena and are empty when zeroed. They cannot be
// iterated, so their order never reaches the output.
#ifndef PART_SUPPORT_MAP_H
#define PART_SUPPORT_MAP_H

#include "Support/Arena.h"
#include "mlir-c/Support.h"

#include <stdint.h>

// A value that is all zero means that the key is absent.
typedef union PartMapValue {
  size_t index;
  void *pointer;
  const void *constant;
} PartMapValue;

typedef struct PartPointerEntry {
  const void *key;
  PartMapValue value;
} PartPointerEntry;

typedef struct PartPointerMap {
  PartPointerEntry *entries;
  size_t count, capacity;
} PartPointerMap;

typedef struct PartStringMap {
  struct PartStringEntry *entries;
  size_t count, capacity;
} PartStringMap;

// The `At` functions add a missing key with a zero value. Their result is valid
// until the next call of `At` on that map. A pointer key must not be null, and
// a string key is copied.
PartMapValue *partPointerMapAt(PartArena *arena, PartPointerMap *map,
                               const void *key);
PartMapValue *partStringMapAt(PartArena *arena, PartStringMap *map,
                              MlirStringRef key);
PartMapValue partStringMapGet(const PartStringMap *map, MlirStringRef key);
// Makes a string key of the bytes of a variable, which must have no padding.
#define PART_KEY(variable)                                                     \
  mlirStringRefCreate((const char *)&(variable), sizeof(variable))

// Returns the pointer in `value`, first allocating `size` zeroed bytes if null.
static inline void *partMapObject(PartArena *arena, PartMapValue *value,
                                  size_t size) {
  return value->pointer ? value->pointer
                        : (value->pointer = partArenaAlloc(arena, 1, size));
}

// Makes room for `count` keys in an empty map, which saves growing it.
void partPointerMapReserve(PartArena *arena, PartPointerMap *map, size_t count);

static inline size_t partMixBits(uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15U;
  return (size_t)(bits ^ (bits >> 32));
}

// Finds the entry for `key`, or a free one for it. `map` must have entries.
static inline PartPointerEntry *partPointerMapSlot(const PartPointerMap *map,
                                                   const void *key) {
  size_t mask = map->capacity - 1;
  // Ops are mostly visited in the order in which they were allocated, so keys
  // that are close in memory share cache lines here too.
  uintptr_t address = (uintptr_t)key;
  size_t i = (partMixBits(address >> 10) + ((address >> 6) & 15)) & mask;
  while (map->entries[i].key != key && map->entries[i].key)
    i = (i + 1) & mask;
  return &map->entries[i];
}

// This is inline because every query about an op or a type starts here.
static inline PartMapValue partPointerMapGet(const PartPointerMap *map,
                                             const void *key) {
  return map->count ? partPointerMapSlot(map, key)->value : (PartMapValue){0};
}

#endif
