// Symbolic sizes: arithmetic on them, and the shapes of dynamic inputs.
#ifndef PART_IMPORT_GRAPH_SYMBOLS_H
#define PART_IMPORT_GRAPH_SYMBOLS_H

#include "Import/Scope/Scope.h"

// The ATen op that does what the Python function `target` does to `operands`,
// or null.
const char *partScalarOpName(PartImporter *importer, MlirStringRef target,
                             size_t count, const MlirValue *operands);
// Says how the dynamic sizes of `tensors` are related and bounded.
void partBindShapes(PartScope *scope, const PartSlots *tensors);

#endif
