// Turns PyTorch's `map` and `scan` into loops.
#ifndef PART_REWRITE_LOOPS_H
#define PART_REWRITE_LOOPS_H

#include "Torch/Dialect/Torch.h"

// Replaces and erases `op`. For any other op, does nothing and returns false.
bool partReplaceByLoop(PartTorch *torch, MlirOperation op);

#endif
