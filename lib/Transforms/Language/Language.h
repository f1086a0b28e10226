// What `optimize` does for decoders, if the backend can follow sizes that are
// known only at run time. Each works on the ops under `function`.
#ifndef PART_TRANSFORMS_LANGUAGE_LANGUAGE_H
#define PART_TRANSFORMS_LANGUAGE_LANGUAGE_H

#include "Torch/Semantics/Advisor.h"

// Has attention read only the part of a cache that its mask lets through, and
// repeat no head. Notes what keeps any attention over a cache as it is.
void partRewriteAttention(const PartAdvisor *advisor, MlirOperation function);

// Computes only the last row, where no other row of a dynamic size is read.
void partKeepLastRows(const PartAdvisor *advisor, MlirOperation function);

#endif
