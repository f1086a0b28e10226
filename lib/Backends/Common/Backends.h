#ifndef PART_BACKENDS_COMMON_BACKENDS_H
#define PART_BACKENDS_COMMON_BACKENDS_H

#include "Bridge/Bridge.h"
#include "Support/IR.h"

extern const PartPassSpec partArmPass, partNeuropilotPass, partMpsPass,
    partXnnpackPass, partExecutorPass, partCustomPass, partTagIoQuantPass;

// Compiles each of the executor backend's partitions to a one-method program.
bool partCompileNested(MlirOperation module, const PartOps *partitions,
                       const char *delegate);

// This lists the names of the ops of TOSA 0.80, with spaces between them.
extern const char partArm2024Ops[];

#endif
