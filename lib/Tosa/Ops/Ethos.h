// Rewrites convolutions into forms that Vela compiles, or compiles to fewer
// cycles. Each gives the same integers as the plain form.
#ifndef PART_TOSA_OPS_ETHOS_H
#define PART_TOSA_OPS_ETHOS_H

#include "Tosa/Ops/Window.h"

// Returns the result, built with `plain`, or null if the plain form is best.
// `c` works on a batch of images, and its weight is [out, in / groups, ...].
PartTensor *partTosaConvolveForEthos(PartConvolution *c,
                                     PartTensor *(*plain)(PartConvolution *c));

#endif
