// Which floats are rounded, cast or compared further on, where an error in the
// last bit can become a whole unit.
#ifndef PART_TOSA_READ_ROUNDING_H
#define PART_TOSA_READ_ROUNDING_H

#include "Tosa/Build/Tensor.h"

// Whether the first result of `lowering->op` gets there, in any function of its
// module, through ops that keep exact values exact. False in a trial.
bool partTosaIsRoundedLater(PartLowering *lowering);

#endif
