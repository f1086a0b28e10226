// Keeps track of the constants and lists that were copied into partitions.
#ifndef PART_PARTITION_COPIES_H
#define PART_PARTITION_COPIES_H

#include "Partition/Graph.h"

// This struct is ready for use once `program` is set.
typedef struct PartCopies {
  const PartProgram *program;
  PartArena arena;
  PartOps originals;      // each after those that it uses
  PartPointerMap weights; // an original to its copies, if its bytes are inline
  PartPointerMap isCopied, isKept;
} PartCopies;

// Returns a detached, untagged copy of `original`, which the caller owns. Copy
// an op's operands before the op.
MlirOperation partCopyGlue(PartCopies *copies, MlirOperation original);

// Keeps the weight `op` even if it is unused. Ignores null and any other op.
void partKeepOriginal(PartCopies *copies, MlirOperation op);

// Erases the unused originals and empties `copies`. A large weight that now
// stands in several places becomes a resource, so that it is written once. If
// `graph` is not null, the vertices of erased ops lose their op.
void partCopiesFinish(PartCopies *copies, PartGraph *graph);

#endif
