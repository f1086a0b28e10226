// Reads each node's operands, and hands it to what imports its kind.
#ifndef PART_IMPORT_GRAPH_DISPATCH_H
#define PART_IMPORT_GRAPH_DISPATCH_H

#include "Import/Scope/Scope.h"

// Imports the nodes of the scope's graph, in order.
bool partImportNodes(PartScope *scope);

#endif
