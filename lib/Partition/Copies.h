// Keeps track of the constants and lists that were copied into partitions.
#ifndef PART_PARTITION_COPIES_H
#define PART_PARTITION_COPIES_H

#include "Partition/Graph.h"

// Ready for use once `program` is set.
typedef struct PartCopies {
  const PartProgram *program;
  PartArena arena;
  PartOps originals;      // each after those that it uses
  PartPointerMap weights; // an original to its copies, if its bytes are inline
  PartPointerMap isCopied, isKept;
} PartCopies;

// A detached copy of `original` with no tag, which the caller owns. Copy an
// op's operands before the op.
MlirOperation partCopyGlue(PartCopies *copies, MlirOperation original);

// Saves a weight that is yet to get a use. `op` may be null, or any other op.
void partKeepOriginal(PartCopies *copies, MlirOperation op);

// Erases the originals that have no use left, makes a large weight that now
// stands in several places a resource, so that its bytes are written once, and
// leaves `copies` empty. The vertices of erased ops in `graph`, which may be
// null, lose their op.
void partCopiesFinish(PartCopies *copies, PartGraph *graph);

#endif
