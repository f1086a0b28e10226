// Builds a node's op in the form that torch-mlir uses.
#ifndef PART_IMPORT_GRAPH_NODE_H
#define PART_IMPORT_GRAPH_NODE_H

#include "Import/Scope/Scope.h"

// Holds a node whose operands are built, until it becomes an op.
typedef struct PartNode {
  const PartJson *json;
  const char *name;         // such as aten.relu.default
  const PartSchema *schema; // null for a custom op
  size_t count;
  const PartJson **arguments; // in the schema's order; null where left out
  MlirValue *operands;
  PartSlot *base;    // if not null, read in place of the first argument
  PartSlots results; // with the items of lists flattened
} PartNode;

// Returns the slot of argument `index`, or null unless that is one tensor.
PartSlot *partNodeTensor(PartScope *scope, const PartNode *node, size_t index);
// Builds the op, and defines the node's outputs as its results.
MlirOperation partBuildNode(PartScope *scope, PartNode *node);
// Builds the op but defines nothing. It may change the node's name and
// operands.
MlirOperation partBuildNodeOp(PartScope *scope, PartNode *node,
                              size_t resultCount, const MlirType *results);

// Tells whether an argument is an integer beyond int64, and so read as a float.
bool partIsHugeInteger(const PartJson *choice);

#endif
