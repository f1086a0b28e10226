// Finds the floats that are later rounded, cast or compared, where an error in
// the last bit can become a whole unit.
#ifndef PART_TOSA_READ_ROUNDING_H
#define PART_TOSA_READ_ROUNDING_H

#include "Tosa/Build/Tensor.h"

// Returns whether the first result of `lowering->op` reaches such a use in its
// module, through ops that keep exact values exact. It is false in a trial.
bool partTosaIsRoundedLater(PartLowering *lowering);

#endif
