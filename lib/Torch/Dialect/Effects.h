// Tells what a torch op may do besides computing its results.
#ifndef PART_TORCH_DIALECT_EFFECTS_H
#define PART_TORCH_DIALECT_EFFECTS_H

#include "Bridge/Bridge.h"
#include "Torch/Dialect/Torch.h"

// Returns the effect of `op` itself, which may be of any dialect. The effects
// of the ops that it holds or calls are not included.
PartEffect partOpEffect(PartTorch *torch, MlirOperation op);

// Works like partOpEffect for an op of a stand-in dialect, but keeps no cache.
PartEffect partStandInEffect(MlirOperation op);

// Returns whether `op` checks a condition and has no result.
bool partIsAssertion(PartTorch *torch, MlirOperation op);

#endif
