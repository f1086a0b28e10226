// The built-in backends.
#ifndef PART_BACKENDS_COMMON_BACKENDS_H
#define PART_BACKENDS_COMMON_BACKENDS_H

#include "Bridge/Bridge.h"
#include "Support/IR.h"

extern const PartPassSpec partArmPass, partNeuropilotPass, partMpsPass,
    partXnnpackPass, partExecutorPass, partCustomPass, partTagIoQuantPass;

// Executor's: each partition becomes a program with one method.
bool partCompileNested(MlirOperation module, const PartOps *partitions,
                       const char *delegate);

// The ops of TOSA 0.80, as names with spaces between them.
extern const char partArm2024Ops[];

#endif
