// Writes a partition on its own, for a file or a compiler.
#ifndef PART_BACKENDS_COMPILE_STANDALONE_H
#define PART_BACKENDS_COMPILE_STANDALONE_H

#include "Support/IR.h"

#include <stdio.h>

// A format is a way to write partitions. `functions` are those of the
// partition's module, by name. `write` returns false after emitting an error;
// the caller must check `stream` for errors itself.
typedef struct PartFormat {
  const char *name; // also the files' extension
  bool (*write)(MlirOperation partition, const PartStringMap *functions,
                FILE *stream);
} PartFormat;

// These write a module with the partition as a public function, and all that it
// calls. The second also names the TOSA target if the partition is lowered.
extern const PartFormat partMlirFormat, partTosaMlirFormat;
// This writes a .tosa file, and lowers a copy of the partition if need be.
extern const PartFormat partTosaFormat;
// This writes the blob that the partition's compiler gave.
extern const PartFormat partBlobFormat;

// Sets `outIsRead[i]` to whether the TOSA of `partition` reads argument `i`. It
// lowers a copy, and that lowering must already be known to succeed.
void partFindReadArguments(MlirOperation partition,
                           const PartStringMap *functions, bool *outIsRead);

// Writes `partition` to `path`, whole or not at all. On failure emits an error.
PART_MUST_USE bool partWritePartition(const PartFormat *format,
                                      MlirOperation partition,
                                      const PartStringMap *functions,
                                      const char *path);

#endif
