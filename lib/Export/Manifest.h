// Writes manifest.json, which tells firmware that has no ExecuTorch how to call
// exported partitions. docs/programs.md has the schema.
#ifndef PART_EXPORT_MANIFEST_H
#define PART_EXPORT_MANIFEST_H

#include "Support/IR.h"

#include <stdio.h>

typedef struct PartExported {
  MlirOperation partition;
  const char *file; // its name in the folder
} PartExported;
typedef PART_VECTOR(PartExported) PartExports;

void partWriteManifest(MlirOperation module, const PartExports *exports,
                       FILE *stream);

#endif
