// Writes a node's op as torch-mlir would have it.
#ifndef PART_IMPORT_GRAPH_NODE_H
#define PART_IMPORT_GRAPH_NODE_H

#include "Import/Scope/Scope.h"

// A node whose operands are built, on its way to becoming an op.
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

// The slot of the argument at `index` if that is one tensor; otherwise null.
PartSlot *partNodeTensor(PartScope *scope, const PartNode *node, size_t index);
// Builds the op, and defines the node's outputs as its results.
MlirOperation partBuildNode(PartScope *scope, PartNode *node);
// Builds the op and defines nothing. It may change the node's name and
// operands.
MlirOperation partBuildNodeOp(PartScope *scope, PartNode *node,
                              size_t resultCount, const MlirType *results);

// Whether an argument is an integer beyond int64, which is read as a float.
bool partIsHugeInteger(const PartJson *choice);

#endif
