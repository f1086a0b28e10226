// Moves each tosa op into a function that all ops like it share. A model's
// layers repeat, and LLVM is much faster on many small functions than on one.
#ifndef PART_RUNNER_KERNELS_H
#define PART_RUNNER_KERNELS_H

#include "Torch/Torch.h"

// Returns about how many arithmetic steps the ops take, each counted once.
double partOutlineKernels(PartTorch *torch, MlirOperation module);

// For after tosa-to-linalg, whose integer resize rounds a position towards zero
// where the specification rounds it down, and multiplies an i48 by an i32.
void partCorrectKernels(PartTorch *torch, MlirOperation module);

#endif
