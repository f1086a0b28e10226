// The steps of --language-model, each for one method.
#ifndef PART_TRANSFORMS_LANGUAGE_STEPS_H
#define PART_TRANSFORMS_LANGUAGE_STEPS_H

#include "Torch/Dialect/Builder.h"

// Has the method compute in f32 what it did in bf16. A method with control flow
// or custom ops is left alone.
void partWidenBrainFloats(PartTorch *torch, MlirOperation function);

// Returns how many positions the method's longest cache holds, or zero if no
// attention reads one.
int64_t partCacheLength(PartTorch *torch, MlirOperation function);

// Stores the caches of attention in f16. On failure emits an error.
PART_MUST_USE bool partHalveCaches(PartTorch *torch, MlirOperation function);

// Has the method compute what depends only on `input` in a call at position
// zero, and keep it as state for the later calls.
void partComputeOnce(PartTorch *torch, MlirOperation function, MlirValue input,
                     MlirValue positions);

#endif
