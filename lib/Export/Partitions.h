// Writes each partition to a file of its own.
#ifndef PART_EXPORT_PARTITIONS_H
#define PART_EXPORT_PARTITIONS_H

#include "Support/IR.h"

#include <stdio.h>

typedef struct PartExportFormat {
  const char *name; // also the files' extension
  bool needsTosa;   // takes only lowered TOSA partitions
  // Writes `module`, whose first function is the partition. Returns false after
  // emitting an error. Errors of `stream` are the caller's to notice.
  bool (*write)(MlirOperation module, FILE *stream);
} PartExportFormat;

// Writes DIRECTORY/FUNCTION.FORMAT for each partition of `module`, creating the
// directory if need be. On failure emits an error; no file is half-written.
PART_MUST_USE bool partExportPartitions(MlirOperation module,
                                        const char *directory,
                                        const PartExportFormat *format);

bool partWriteMlir(MlirOperation module, FILE *stream);

#endif
