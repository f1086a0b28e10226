// The changes of `optimize` that come before any op is tried in other forms.
// Each works on the ops under `function`, and leaves dead ops behind.
#ifndef PART_TRANSFORMS_OPTIMIZE_SIMPLIFY_H
#define PART_TRANSFORMS_OPTIMIZE_SIMPLIFY_H

#include "Torch/Semantics/Advisor.h"

void partFoldConstants(const PartAdvisor *advisor, MlirOperation function);
// Into the convolution or linear before it.
void partFoldBatchNorms(const PartAdvisor *advisor, MlirOperation function);
// Puts an op that merges tensors for a q between dq and q, if the backend takes
// it only so.
void partCloseBrackets(const PartAdvisor *advisor, MlirOperation function);
// Has ops compute in int32, where that is proved to hold their values and the
// backend takes them only so. Returns whether any does.
bool partNarrowIntegers(const PartAdvisor *advisor, MlirOperation function);

// All of them in turn. Drops the dead ops.
void partSimplify(const PartAdvisor *advisor, MlirOperation function);

#endif
