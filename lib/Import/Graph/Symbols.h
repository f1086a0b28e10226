// Imports arithmetic on symbolic sizes, and the shapes of dynamic inputs.
#ifndef PART_IMPORT_GRAPH_SYMBOLS_H
#define PART_IMPORT_GRAPH_SYMBOLS_H

#include "Import/Scope/Scope.h"

// Returns the ATen op that does what the Python function `target` does to
// `operands`, or null if there is none.
const char *partScalarOpName(PartImporter *importer, MlirStringRef target,
                             size_t count, const MlirValue *operands);
// Builds the ops that relate and bound the dynamic sizes of `tensors`.
void partBindShapes(PartScope *scope, const PartSlots *tensors);

#endif
