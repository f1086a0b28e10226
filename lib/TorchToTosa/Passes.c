#include "TorchToTosa/Passes.h"

const PartPassSpec *const partTosaPasses[] = {NULL};
