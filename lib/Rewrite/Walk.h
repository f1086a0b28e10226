// Rewrites a block from its first op to its last.
#ifndef PART_REWRITE_WALK_H
#define PART_REWRITE_WALK_H

#include "Torch/Dialect/Torch.h"

// After PartRewritten, the walk goes on at the first new op.
typedef enum PartOutcome { PartFailed, PartKept, PartRewritten } PartOutcome;

// Visits each op but the terminator. Returns false as soon as a visit fails.
bool partWalkBlock(PartTorch *torch, MlirBlock block,
                   PartOutcome (*visit)(MlirOperation op, void *userData),
                   void *userData);

// Erases `op`. `value` takes the place of its one result, if it has one.
PartOutcome partReplaceOp(MlirOperation op, MlirValue value);

// Inlines the calls in `function`, and then those that this brings in. Only
// callees that are in `functions` and have one block are inlined. Returns null,
// or the call at which the code grew too large, as it does with recursion.
MlirOperation partInlineCalls(MlirOperation function,
                              const PartStringMap *functions);

#endif
