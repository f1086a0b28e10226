// PyTorch's `map` and `scan`, as loops.
#ifndef PART_REWRITE_LOOPS_H
#define PART_REWRITE_LOOPS_H

#include "Torch/Dialect/Torch.h"

// Replaces and erases `op`. False, with nothing changed, for any other op.
bool partReplaceByLoop(PartTorch *torch, MlirOperation op);

#endif
