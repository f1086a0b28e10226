#include "Partition/Passes.h"

const PartPassSpec *const partStepPasses[] = {NULL};
