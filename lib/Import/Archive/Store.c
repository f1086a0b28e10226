#include "Import/Archive/Store.h"

#include "Support/Text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

// A program's text deflates up to 100 times, and weights hardly at all.
enum { FreeBytes = 256 << 20, BytesPerFileByte = 128 };

struct PartStore {
  atomic_size_t references;
  PartFile *file;
  uint64_t budget, spent;
  PartArena arena;
  PART_VECTOR(char *) copies;
};

PartStore *partStoreCreate(PartFile *file) {
  PartStore *store = calloc(1, sizeof(*store));
  if (!store)
    abort();
  atomic_init(&store->references, 1);
  partFileRetain(file);
  store->file = file;
  store->budget =
      FreeBytes + ((uint64_t)partFileContents(file).length * BytesPerFileByte);
  return store;
}

void partStoreRetain(PartStore *store) {
  atomic_fetch_add(&store->references, 1);
}

void partStoreRelease(PartStore *store) {
  if (atomic_fetch_sub(&store->references, 1) != 1)
    return;
  while (store->copies.count)
    free(PART_POP(&store->copies));
  partArenaRelease(&store->arena);
  partFileRelease(store->file);
  free(store);
}

const char *partStoreAllocate(PartArena *arena, PartStore *store,
                              uint64_t bytes, char **out) {
  if (bytes > store->budget - store->spent)
    return partFormat(arena,
                      "expands to %" PRIu64 " bytes, and a file of this size "
                      "may expand to %" PRIu64 " in all",
                      bytes, store->budget);
  *out = malloc(bytes ? bytes : 1);
  if (!*out)
    return partFormat(arena, "needs %" PRIu64 " bytes, and memory ran out",
                      bytes);
  store->spent += bytes;
  PART_PUSH(&store->arena, &store->copies, *out);
  return NULL;
}
