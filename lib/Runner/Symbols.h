// Holds the inputs of a call to the sizes that the model was exported for.
#ifndef PART_RUNNER_SYMBOLS_H
#define PART_RUNNER_SYMBOLS_H

#include "Torch/Dialect/Torch.h"

// Checks a `torch.bind_symbolic_shape` of a static tensor against the range of
// each symbol, and against the value that `known` has for it, which it adds.
// Emits an error on failure.
PART_MUST_USE bool partCheckSymbols(PartTorch *torch, MlirOperation binding,
                                    PartPointerMap *known);

#endif
