// Writes the q and dq ops that the quantizer has decided on.
#ifndef PART_QUANTIZE_TRIALS_WRITE_H
#define PART_QUANTIZE_TRIALS_WRITE_H

#include "Quantize/Model/Ops.h"

// Changes `copy`, which must be a clone of the method's function or the
// function itself. The quantizer is of no further use after the latter. Muted
// sites are not rounded.
void partWriteQuantized(PartQuantizer *q, const PartQuantMethod *method,
                        MlirOperation copy);
// Returns whether partWriteQuantized would change anything at `node`.
bool partIsWritten(const PartQuantNode *node);

#endif
