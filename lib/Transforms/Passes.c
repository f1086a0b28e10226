#include "Transforms/Passes.h"

const PartPassSpec *const partTransformPasses[] = {NULL};
