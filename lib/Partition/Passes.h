// The passes of this folder.
#ifndef PART_PARTITION_PASSES_H
#define PART_PARTITION_PASSES_H

#include "Bridge/Bridge.h"

// Ends with null.
extern const PartPassSpec *const partStepPasses[];

#endif
