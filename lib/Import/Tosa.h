// Reads a .tosa flatbuffer, by spelling it as MLIR for MLIR's own parser.
#ifndef PART_IMPORT_TOSA_H
#define PART_IMPORT_TOSA_H

#include "Support/Text.h"

bool partIsTosaFile(MlirStringRef bytes);

// Appends a module to `out`. Returns null, or what is wrong with the file, in
// the arena of `out`.
const char *partSpellTosaFile(MlirStringRef bytes, PartText *out);

#endif
