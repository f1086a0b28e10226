// The passes of this folder.
#ifndef PART_TORCHTOTOSA_PASSES_H
#define PART_TORCHTOTOSA_PASSES_H

#include "Bridge/Bridge.h"

// Ends with null.
extern const PartPassSpec *const partTosaPasses[];

#endif
