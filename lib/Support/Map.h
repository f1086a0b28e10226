// Hash maps from pointers and from strings. They live in an arena, are empty
// when zeroed, and cannot be iterated, so their order never reaches the output.
#ifndef PART_SUPPORT_MAP_H
#define PART_SUPPORT_MAP_H

#include "Support/Arena.h"
#include "mlir-c/Support.h"

// What a map holds for a key. All zero means absent.
typedef union PartMapValue {
  size_t index;
  void *pointer;
  const void *constant;
} PartMapValue;

typedef struct PartPointerMap {
  struct PartPointerEntry *entries;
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
PartMapValue partPointerMapGet(const PartPointerMap *map, const void *key);
PartMapValue *partStringMapAt(PartArena *arena, PartStringMap *map,
                              MlirStringRef key);
PartMapValue partStringMapGet(const PartStringMap *map, MlirStringRef key);

// Makes room for `count` keys in an empty map, which saves growing it.
void partPointerMapReserve(PartArena *arena, PartPointerMap *map, size_t count);

#endif
