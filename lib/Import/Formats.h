// Names the files that people give in place of a .pt2. Each answer says what
// the file is and how to make one that can be read.
#ifndef PART_IMPORT_FORMATS_H
#define PART_IMPORT_FORMATS_H

#include "Import/Archive/Archive.h"

// Describes a file that is not a zip. Returns null if it may be MLIR.
const char *partNameForeignFile(MlirStringRef bytes);
// Describes a zip that holds no exported program.
const char *partNameForeignArchive(PartArchive *archive);

#endif
