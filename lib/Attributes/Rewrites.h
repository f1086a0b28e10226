// What `optimize` did to a module, as its `part.rewrites` has it.
#ifndef PART_ATTRIBUTES_REWRITES_H
#define PART_ATTRIBUTES_REWRITES_H

#include "Support/IR.h"

// The ops of one kind that one backend had changed in one way.
typedef struct PartRewrittenOps {
  MlirStringRef backend, change, op, firstNode;
  int64_t count;
} PartRewrittenOps;

typedef struct PartRewriteLog {
  PartArena *arena;
  PART_VECTOR(PartRewrittenOps) rows;
} PartRewriteLog;

// Leaves out what is not well formed.
PartRewriteLog partRewriteLogRead(PartArena *arena, MlirOperation module);
// The strings of `row` must outlive the log.
void partRewriteLogAdd(PartRewriteLog *log, PartRewrittenOps row);
void partRewriteLogWrite(const PartRewriteLog *log, MlirOperation module);

#endif
