// In PyTorch, as_strided indexes a tensor's storage. Values in the IR have no
// storage, so there it indexes the elements of its operand in row-major order.
#ifndef PART_IMPORT_GRAPH_STRIDED_H
#define PART_IMPORT_GRAPH_STRIDED_H

#include "Import/Graph/Node.h"

// Rewrites an op that indexes a tensor's storage to read a contiguous tensor.
bool partRebaseStridedOp(PartScope *scope, PartNode *node);

#endif
