// Imports the guards of a program. They say what export assumed of the inputs'
// sizes when it chose one way through the model, and they are Python text.
#ifndef PART_IMPORT_GRAPH_GUARDS_H
#define PART_IMPORT_GRAPH_GUARDS_H

#include "Import/Scope/Scope.h"

// Builds an assertion for each of `guards` that is arithmetic on the sizes of
// `inputs`, which are slots by name. Any other, as on a stride, is left out,
// and so is one that only says that a computed size is not one.
void partImportGuards(PartScope *scope, const PartJson *guards,
                      const PartStringMap *inputs);

#endif
