#include "Support/Map.h"

#include "Support/Text.h"

typedef struct PartStringEntry {
  MlirStringRef key;
  size_t hash;
  PartMapValue value;
} StringEntry;

enum { FirstCapacity = 8 };

static bool isCrowded(size_t count, size_t capacity) {
  return count * 3 >= capacity * 2;
}

void partPointerMapReserve(PartArena *arena, PartPointerMap *map,
                           size_t count) {
  PartPointerMap old = *map;
  map->capacity = FirstCapacity;
  while (isCrowded(count, map->capacity))
    map->capacity *= 2;
  map->entries = PART_NEW(arena, PartPointerEntry, map->capacity);
  for (size_t i = 0; i < old.capacity; ++i)
    if (old.entries[i].key)
      *partPointerMapSlot(map, old.entries[i].key) = old.entries[i];
}

PartMapValue *partPointerMapAt(PartArena *arena, PartPointerMap *map,
                               const void *key) {
  if (isCrowded(map->count, map->capacity))
    partPointerMapReserve(arena, map, map->count);
  PartPointerEntry *entry = partPointerMapSlot(map, key);
  map->count += !entry->key;
  entry->key = key;
  return &entry->value;
}

static size_t hashString(MlirStringRef text) {
  size_t hash = text.length;
  for (size_t i = 0; i < text.length; i += sizeof(uint64_t)) {
    uint64_t word = 0;
    if (text.length - i >= sizeof(word))
      memcpy(&word, text.data + i, sizeof(word));
    else
      memcpy(&word, text.data + i, text.length - i);
    hash = partMixBits(partMixBits(hash ^ word));
  }
  return hash;
}

static StringEntry *findString(const PartStringMap *map, MlirStringRef key,
                               size_t hash) {
  size_t mask = map->capacity - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    StringEntry *entry = &map->entries[i];
    if (!entry->key.data || (entry->hash == hash && partSame(entry->key, key)))
      return entry;
  }
}

PartMapValue *partStringMapAt(PartArena *arena, PartStringMap *map,
                              MlirStringRef key) {
  if (isCrowded(map->count, map->capacity)) {
    PartStringMap old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FirstCapacity;
    map->entries = PART_NEW(arena, StringEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; ++i) {
      const StringEntry *entry = &old.entries[i];
      if (entry->key.data)
        *findString(map, entry->key, entry->hash) = *entry;
    }
  }
  size_t hash = hashString(key);
  StringEntry *entry = findString(map, key, hash);
  if (!entry->key.data) {
    entry->key = mlirStringRefCreate(partCopy(arena, key), key.length);
    entry->hash = hash;
    ++map->count;
  }
  return &entry->value;
}

PartMapValue partStringMapGet(const PartStringMap *map, MlirStringRef key) {
  return map->count ? findString(map, key, hashString(key))->value
                    : (PartMapValue){0};
}
