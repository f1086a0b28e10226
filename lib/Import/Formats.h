// Names the files that people give in place of a .pt2. Each answer says what
// the file is and how to make one that can be read.
#ifndef PART_IMPORT_FORMATS_H
#define PART_IMPORT_FORMATS_H

#include "Import/Archive/Archive.h"

// For what is not a zip. Null if `bytes` may be MLIR's text or bytecode.
const char *partNameForeignFile(MlirStringRef bytes);
// For a zip that holds no exported program.
const char *partNameForeignArchive(PartArchive *archive);

#endif
