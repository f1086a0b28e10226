// Asks the backend about an op in a precision that the op does not have yet.
#ifndef PART_QUANTIZE_MODEL_PROBE_H
#define PART_QUANTIZE_MODEL_PROBE_H

#include "Quantize/Model/Ops.h"

// Returns whether the backend would run `op` in this precision, whole or in
// pieces that need no further q. The IR is as it was afterwards.
bool partBackendTakes(PartQuantizer *q, MlirOperation op, PartScheme precision);

#endif
