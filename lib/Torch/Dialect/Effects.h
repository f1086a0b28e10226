// What a torch op may do besides computing its results.
#ifndef PART_TORCH_DIALECT_EFFECTS_H
#define PART_TORCH_DIALECT_EFFECTS_H

#include "Bridge/Bridge.h"
#include "Torch/Dialect/Torch.h"

// The effect of the op itself, of any dialect. Those of the ops that it holds
// or calls are not included.
PartEffect partOpEffect(PartTorch *torch, MlirOperation op);

// The same for an op of the stand-in dialect, with no cache to keep.
PartEffect partStandInEffect(MlirOperation op);

// Whether `op` checks a condition and gives nothing.
bool partIsAssertion(PartTorch *torch, MlirOperation op);

#endif
