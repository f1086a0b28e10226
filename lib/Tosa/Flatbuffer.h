// Writes the .tosa format, which Vela, Arm's model converter and Arm's
// reference model read.
#ifndef PART_TOSA_FLATBUFFER_H
#define PART_TOSA_FLATBUFFER_H

#include "Support/IR.h"

// Passes a lowered partition to `write`. On failure it emits an error and
// writes nothing.
PART_MUST_USE bool partWriteTosa(MlirOperation function,
                                 MlirStringCallback write, void *userData);

#endif
