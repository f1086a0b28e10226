#include "Backends/Passes.h"

const PartPassSpec *const partBackendPasses[] = {NULL};
