// Runs the ops that are not torch's, such as those of lowered partitions. Each
// stretch of them is compiled for the shapes of its operands.
#ifndef PART_RUNNER_FOREIGN_H
#define PART_RUNNER_FOREIGN_H

#include "Runner/Run.h"

// It needs a context with upstream's dialects, passes and LLVM translations.
extern const PartForeignRunner partJitRunner;

#endif
