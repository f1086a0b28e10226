// Reads and writes `part.rewrites`, which logs what `optimize` did to a module.
#ifndef PART_ATTRIBUTES_REWRITES_H
#define PART_ATTRIBUTES_REWRITES_H

#include "Support/IR.h"

// Counts the ops of one kind that were changed in one way for one backend.
typedef struct PartRewrittenOps {
  // A colon in `change` is followed by what kept it from going further.
  MlirStringRef backend, change, op, firstNode;
  int64_t count;
} PartRewrittenOps;

typedef struct PartRewriteLog {
  PartArena *arena;
  PART_VECTOR(PartRewrittenOps) rows;
} PartRewriteLog;

// Skips the rows that are not well formed.
PartRewriteLog partRewriteLogRead(PartArena *arena, MlirOperation module);
// The strings of `row` must outlive the log.
void partRewriteLogAdd(PartRewriteLog *log, PartRewrittenOps row);
void partRewriteLogWrite(const PartRewriteLog *log, MlirOperation module);

#endif
