// Checks the text of a pass's options first, as MLIR's errors name neither the
// pass nor a similar option, and MLIR accepts an empty value or an open brace.
#ifndef PART_BRIDGE_OPTIONS_H
#define PART_BRIDGE_OPTIONS_H

#include "Bridge/Bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns null, or an error message that lives in `arena`.
const char *partCheckOptions(PartArena *arena, const PartPassSpec *pass,
                             MlirStringRef text);

#ifdef __cplusplus
}
#endif

#endif
