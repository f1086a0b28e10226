// Lowers a whole function to run on the CPU: by TOSA's rows, without a
// profile's limits, and by loops where TOSA has no way.
#ifndef PART_RUNNER_HOST_HOST_H
#define PART_RUNNER_HOST_HOST_H

#include "Torch/Dialect/Torch.h"

// The builtin type that holds a static torch tensor.
MlirType partHostTensorType(PartTorch *torch, const PartType *type);

// Rewrites `function`, whose arguments and results have static builtin types,
// and adds the functions that it then calls to its module. On failure emits an
// error.
PART_MUST_USE bool partLowerForHost(PartTorch *torch, MlirOperation function);

// Gives `visit` the space-separated keys of each row that has loops.
void partListHostLoops(void (*visit)(const char *ops));

#endif
