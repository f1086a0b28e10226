// The built-in backends.
#ifndef PART_BACKENDS_BACKENDS_H
#define PART_BACKENDS_BACKENDS_H

#include "Bridge/Bridge.h"

extern const PartPassSpec partArmPass, partNeuropilotPass, partMpsPass,
    partExecutorPass, partCustomPass, partTagIoQuantPass;

// Op lists, as names with spaces between them.
extern const char partNeuropilotOps[], partMpsOps[], partArmOps[],
    partArm2024Ops[], partEthosU55RefusedOps[];

#endif
