// Imports nodes that hold graphs. PartMaxJsonNesting bounds the recursion.
#ifndef PART_IMPORT_GRAPH_HIGHERORDER_H
#define PART_IMPORT_GRAPH_HIGHERORDER_H

#include "Import/Scope/Scope.h"

bool partImportHigherOrder(PartScope *scope, const PartJson *node,
                           MlirStringRef name);

#endif
