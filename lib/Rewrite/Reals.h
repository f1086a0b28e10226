// Few backends and kernels take complex tensors. So each becomes two real ones,
// and a Fourier transform becomes matrix products.
#ifndef PART_REWRITE_REALS_H
#define PART_REWRITE_REALS_H

#include "Torch/Semantics/Advisor.h"

// Rewrites the ops of `function` that `advisor` neither keeps nor takes, and
// leaves dead ops behind. An `aten.complex` op joins the parts for any other
// reader. `keeps` and `note` may be null. Returns whether it changed any op.
bool partRewriteInReals(const PartAdvisor *advisor, MlirOperation function);

#endif
