// Turns what would crash the compiled code into an error.
#ifndef PART_RUNNER_GUARDS_H
#define PART_RUNNER_GUARDS_H

#include "Runner/Jit.h"
#include "Torch/Dialect/Torch.h"

// Puts a `cf.assert` before each integer division, and before each read or
// write of a tensor at a computed index.
void partAddGuards(PartTorch *torch, MlirOperation module);

// Replaces each `cf.assert` by a call of PART_CHECK_NAME, and records it.
void partLowerChecks(PartTorch *torch, MlirOperation module, PartChecks *out);

#endif
