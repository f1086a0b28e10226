// Checks the text of a pass's options before MLIR reads it. MLIR names neither
// the pass nor a near option, and takes an empty value or an open brace.
#ifndef PART_BRIDGE_OPTIONS_H
#define PART_BRIDGE_OPTIONS_H

#include "Bridge/Bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns null, or what is wrong, in `arena`.
const char *partCheckOptions(PartArena *arena, const PartPassSpec *pass,
                             MlirStringRef text);

#ifdef __cplusplus
}
#endif

#endif
