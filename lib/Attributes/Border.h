// Reads and writes `part.integer_io`, which says what the integers that a
// public function takes and gives stand for.
#ifndef PART_ATTRIBUTES_BORDER_H
#define PART_ATTRIBUTES_BORDER_H

#include "Torch/Semantics/Quantization.h"

// Returns a name such as `input0`. Buffers do not count among the inputs.
const char *partPortName(PartArena *arena, bool isOutput, size_t index);

void partSetBorderScale(MlirOperation function, const char *port,
                        const PartQuantization *quant);
// Reads the dtype, scale and zero point. Returns false if the port has none.
bool partBorderScale(MlirOperation function, const char *port,
                     PartQuantization *out);

#endif
