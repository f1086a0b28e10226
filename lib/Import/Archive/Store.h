// A store holds the memory of weights: the input file, and copies of whatever
// cannot be used in place. It lasts until its last reference is released.
#ifndef PART_IMPORT_ARCHIVE_STORE_H
#define PART_IMPORT_ARCHIVE_STORE_H

#include "Support/File.h"

#include <stdint.h>

typedef struct PartStore PartStore;

// Retains `file`. The caller owns one reference to the new store.
PartStore *partStoreCreate(PartFile *file);
void partStoreRetain(PartStore *store);
void partStoreRelease(PartStore *store);

// Sets `*out` to uninitialized memory, aligned as by malloc. Returns null, or
// the end of an error sentence, in `arena`. It fails if a small file claims a
// great deal of memory.
const char *partStoreAllocate(PartArena *arena, PartStore *store,
                              uint64_t bytes, char **out);

#endif
