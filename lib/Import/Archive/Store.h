// The memory that weights live in: the input file, and the copies of whatever
// cannot be used where it lies. It lasts until its last reference goes.
#ifndef PART_IMPORT_ARCHIVE_STORE_H
#define PART_IMPORT_ARCHIVE_STORE_H

#include "Support/File.h"

#include <stdint.h>

typedef struct PartStore PartStore;

// Takes its own reference to `file`. The caller owns one to the store.
PartStore *partStoreCreate(PartFile *file);
void partStoreRetain(PartStore *store);
void partStoreRelease(PartStore *store);

// Sets `*out` to uninitialized memory, aligned as malloc does. Returns null, or
// why not as the end of a sentence, in `arena`: a small file may not claim a
// great deal of memory.
const char *partStoreAllocate(PartArena *arena, PartStore *store,
                              uint64_t bytes, char **out);

#endif
