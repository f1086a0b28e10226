// The list of this project's passes.
#ifndef PART_CAPI_PASSES_H
#define PART_CAPI_PASSES_H

#include "Bridge/Bridge.h"

// In the order of the help text; null past the last.
const PartPassSpec *partPassAt(size_t index);

#endif
