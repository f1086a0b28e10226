#ifndef PART_CAPI_PASSES_H
#define PART_CAPI_PASSES_H

#include "Bridge/Bridge.h"

// Returns the passes in the order of the help text, and null past the last.
const PartPassSpec *partPassAt(size_t index);

#endif
