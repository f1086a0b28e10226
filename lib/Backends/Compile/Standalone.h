// A partition on its own, as a file or a compiler gets it.
#ifndef PART_BACKENDS_COMPILE_STANDALONE_H
#define PART_BACKENDS_COMPILE_STANDALONE_H

#include "Support/IR.h"

#include <stdio.h>

// A form in which partitions are written. `functions` are those of the
// partition's module, by name. `write` returns false after emitting an error;
// errors of `stream` are the caller's to notice.
typedef struct PartFormat {
  const char *name; // also the files' extension
  bool (*write)(MlirOperation partition, const PartStringMap *functions,
                FILE *stream);
} PartFormat;

// A module with the partition as a public function, and all that it calls. The
// second is for a backend that lowers to TOSA, and names the target once it
// has.
extern const PartFormat partMlirFormat, partTosaMlirFormat;
// Lowers a copy if need be.
extern const PartFormat partTosaFormat;
// What its compiler gave.
extern const PartFormat partBlobFormat;

// Sets `outIsRead[i]` to whether the TOSA of `partition` reads argument `i`. It
// lowers a copy, which must have succeeded before.
void partFindReadArguments(MlirOperation partition,
                           const PartStringMap *functions, bool *outIsRead);

// Writes `partition` to `path`, whole or not at all. On failure emits an error.
PART_MUST_USE bool partWritePartition(const PartFormat *format,
                                      MlirOperation partition,
                                      const PartStringMap *functions,
                                      const char *path);

#endif
