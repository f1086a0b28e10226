// The passes of this folder.
#ifndef PART_BACKENDS_PASSES_H
#define PART_BACKENDS_PASSES_H

#include "Bridge/Bridge.h"

// Ends with null.
extern const PartPassSpec *const partBackendPasses[];

#endif
