// The passes of this folder.
#ifndef PART_TRANSFORMS_PASSES_H
#define PART_TRANSFORMS_PASSES_H

#include "Bridge/Bridge.h"

// Ends with null.
extern const PartPassSpec *const partTransformPasses[];

#endif
