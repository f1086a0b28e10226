// A zip archive in memory, whose stored entries are used where they lie.
#ifndef PART_IMPORT_ARCHIVE_ARCHIVE_H
#define PART_IMPORT_ARCHIVE_ARCHIVE_H

#include "Bridge/Tasks.h"
#include "Import/Archive/Store.h"

typedef struct PartArchive PartArchive;

// Returns null, and the caller closes `*out` before it releases `arena`; or
// returns what is wrong. `bytes` must live as long as `store`. Unless it
// `checksAll`, only the first stored entries that are read have their checksums
// verified.
const char *partArchiveOpen(PartArena *arena, PartStore *store,
                            MlirStringRef bytes, bool checksAll,
                            PartArchive **out);
void partArchiveClose(PartArchive *archive);

// Finds the entry called `landmark` that is in the fewest folders. Names are
// relative to its folder from then on. False if there is none.
bool partArchiveEnter(PartArchive *archive, const char *landmark);

size_t partArchiveCount(const PartArchive *archive);
// Empty for an entry outside the folder.
MlirStringRef partArchiveName(const PartArchive *archive, size_t index);
bool partArchiveHas(PartArchive *archive, const char *name);

// Returns null, and `*out` lives as long as the store; or returns what is
// wrong.
const char *partArchiveRead(PartArchive *archive, const char *name,
                            MlirStringRef *out);
// The same, but leaves the checksum to `tasks`. Once they have been waited for,
// partArchiveRead tells whether it was right.
const char *partArchiveReadAhead(PartArchive *archive, const char *name,
                                 PartTasks *tasks, MlirStringRef *out);

#endif
