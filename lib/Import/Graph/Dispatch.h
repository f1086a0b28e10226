#ifndef PART_IMPORT_GRAPH_DISPATCH_H
#define PART_IMPORT_GRAPH_DISPATCH_H

#include "Import/Scope/Scope.h"

// Imports the nodes of the scope's graph in order, each according to its kind.
bool partImportNodes(PartScope *scope);

#endif
