// Forms of convolution that Vela compiles, or compiles to fewer cycles. Each
// gives the same integers as the plain form.
#ifndef PART_TOSA_OPS_ETHOS_H
#define PART_TOSA_OPS_ETHOS_H

#include "Tosa/Ops/Window.h"

// `c` is over a batch of images, and its weight is [out, in / groups, ...].
// Null if the plain form is best. Otherwise the result, made by `plain`.
PartTensor *partTosaConvolveForEthos(PartConvolution *c,
                                     PartTensor *(*plain)(PartConvolution *c));

#endif
