// Replaces an op that writes to an argument with one that returns the value.
#ifndef PART_IMPORT_GRAPH_MUTATION_H
#define PART_IMPORT_GRAPH_MUTATION_H

#include "Import/Graph/Node.h"

// Returns whether the node writes to an argument, or may do so.
bool partNodeWrites(PartScope *scope, const PartNode *node);
// Builds what such a node computes, and stores it in what the node writes.
bool partImportWrite(PartScope *scope, PartNode *node);

#endif
