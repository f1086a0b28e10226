// Moves each tosa op into a function that all ops like it share. A model's
// layers repeat, and LLVM is much faster on many small functions than on one.
#ifndef PART_RUNNER_KERNELS_H
#define PART_RUNNER_KERNELS_H

#include "Torch/Dialect/Torch.h"

// A function's name starts with that of its op, and a dot. Returns about how
// many arithmetic steps the ops take, each counted once.
double partOutlineKernels(PartTorch *torch, MlirOperation module);

#endif
