// Reads a zip archive in memory, and uses its uncompressed entries in place.
#ifndef PART_IMPORT_ARCHIVE_ARCHIVE_H
#define PART_IMPORT_ARCHIVE_ARCHIVE_H

#include "Bridge/Tasks.h"
#include "Import/Archive/Store.h"

typedef struct PartArchive PartArchive;

// Returns an error message, or null on success, and then the caller must close
// `*out` before it releases `arena`. `bytes` must live as long as `store`.
// Unless `checksAll` is set, only the first uncompressed entries that are read
// have their checksums verified.
const char *partArchiveOpen(PartArena *arena, PartStore *store,
                            MlirStringRef bytes, bool checksAll,
                            PartArchive **out);
void partArchiveClose(PartArchive *archive);

// Finds the least deeply nested entry called `landmark`, and makes names
// relative to its folder from then on. Returns false if there is none.
bool partArchiveEnter(PartArchive *archive, const char *landmark);

size_t partArchiveCount(const PartArchive *archive);
// Returns empty text for an entry outside that folder.
MlirStringRef partArchiveName(const PartArchive *archive, size_t index);
bool partArchiveHas(PartArchive *archive, const char *name);

// Returns null, or an error message. `*out` lives as long as the store.
const char *partArchiveRead(PartArchive *archive, const char *name,
                            MlirStringRef *out);
// Works like partArchiveRead, but leaves the checksum to `tasks`. After waiting
// for them, call partArchiveRead to learn whether it was right.
const char *partArchiveReadAhead(PartArchive *archive, const char *name,
                                 PartTasks *tasks, MlirStringRef *out);

#endif
