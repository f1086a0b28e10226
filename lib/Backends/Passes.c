#include "Backends/Passes.h"

#include "Backends/Backends.h"

const PartPassSpec *const partBackendPasses[] = {
    &partArmPass,    &partNeuropilotPass, &partMpsPass, &partExecutorPass,
    &partCustomPass, &partTagIoQuantPass, NULL,
};
