// The .tosa format, which Vela, Arm's model converter and its reference model
// read.
#ifndef PART_TOSA_FLATBUFFER_H
#define PART_TOSA_FLATBUFFER_H

#include "Support/IR.h"

// Gives `write` a lowered partition. On failure emits an error, and has written
// nothing.
PART_MUST_USE bool partWriteTosa(MlirOperation function,
                                 MlirStringCallback write, void *userData);

#endif
