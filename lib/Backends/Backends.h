// The built-in backends.
#ifndef PART_BACKENDS_BACKENDS_H
#define PART_BACKENDS_BACKENDS_H

#include "Bridge/Bridge.h"
#include "Support/IR.h"

extern const PartPassSpec partArmPass, partNeuropilotPass, partMpsPass,
    partXnnpackPass, partExecutorPass, partCustomPass, partTagIoQuantPass;

// Executor's: each partition becomes a program with one method.
bool partCompileNested(MlirOperation module, const PartOps *partitions,
                       const char *delegate);

// Op lists, as names with spaces between them.
extern const char partArmOps[], partArm2024Ops[], partEthosU55RefusedOps[];

#endif
