// Other ways to compute what ExecuTorch has no fitting kernel for.
#ifndef PART_KERNELS_SUBSTITUTES_H
#define PART_KERNELS_SUBSTITUTES_H

#include "Rewrite/Walk.h"

// Rewrites `op` one step towards calls of kernels: by a substitute, by casts,
// or by decomposition. Keeps it if it is one already, or if nothing helps.
PartOutcome partSubstitute(PartTorch *torch, MlirOperation op);

// Gives `visit` the ops of each substitute, as partListDecompositions does.
void partListSubstitutes(void (*visit)(const char *ops));

#endif
