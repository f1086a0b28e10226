// Where upstream's tosa-to-linalg departs from the TOSA specification.
#ifndef PART_RUNNER_CORRECTIONS_H
#define PART_RUNNER_CORRECTIONS_H

#include "Torch/Dialect/Torch.h"

// Corrects the kernels of Kernels.h, straight after that pass.
void partCorrectKernels(PartTorch *torch, MlirOperation module);

#endif
