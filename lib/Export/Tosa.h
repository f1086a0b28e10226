#ifndef PART_EXPORT_TOSA_H
#define PART_EXPORT_TOSA_H

#include "Support/IR.h"

// Writes the module's one public function, with its own inputs and outputs, as
// a TOSA flatbuffer. On failure emits an error.
PART_MUST_USE bool partExportTosa(MlirOperation module,
                                  MlirStringCallback write, void *userData);

#endif
