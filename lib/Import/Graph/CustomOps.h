// Imports custom ops, whose schemas the archive does not hold.
#ifndef PART_IMPORT_GRAPH_CUSTOMOPS_H
#define PART_IMPORT_GRAPH_CUSTOMOPS_H

#include "Import/Scope/Scope.h"

// Records the names of the operands if their order does not tell them.
void partNameKeywordOperands(PartImporter *importer, const PartJson *node,
                             MlirOperation op);
// Returns whether partImportAutoFunctionalized can take the node.
bool partWritesWholeTensors(const PartJson *node);
bool partImportAutoFunctionalized(PartScope *scope, const PartJson *node);

#endif
