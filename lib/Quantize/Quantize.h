// Quantizes a float model for the backend that is about to partition it, by
// writing PyTorch's q and dq ops. docs/quantizing.md describes the recipe.
#ifndef PART_QUANTIZE_QUANTIZE_H
#define PART_QUANTIZE_QUANTIZE_H

#include "Quantize/Model/Request.h"

// Does what `job->quantizes` asks, and records the accuracy in the module. On
// failure it emits an error and leaves valid IR.
PART_MUST_USE bool partQuantize(PartTorch *torch, MlirOperation module,
                                const PartJob *job);

#endif
