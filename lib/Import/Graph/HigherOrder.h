// Nodes that hold graphs. The recursion is bounded by PartMaxJsonNesting.
#ifndef PART_IMPORT_GRAPH_HIGHERORDER_H
#define PART_IMPORT_GRAPH_HIGHERORDER_H

#include "Import/Scope/Scope.h"

bool partImportHigherOrder(PartScope *scope, const PartJson *node,
                           MlirStringRef name);

#endif
