// Finds other ways to compute what ExecuTorch has no fitting kernel for.
#ifndef PART_KERNELS_SUBSTITUTES_H
#define PART_KERNELS_SUBSTITUTES_H

#include "Rewrite/Walk.h"

// Returns the public functions of `module` that are not partitions.
PartOps partHostFunctions(PartArena *arena, MlirOperation module);

// Loads the dialects that partLowerToKernels builds ops of, or emits an error.
PART_MUST_USE bool partNeedTorchDialect(MlirOperation module);

// Inlines what `functions` call in `module`, other than partitions. Then it
// rewrites their ops towards calls of kernels: by substitutes, by casts, or by
// decomposition. An op for which nothing helps is kept.
void partLowerToKernels(PartTorch *torch, MlirOperation module,
                        const PartOps *functions);

// Gives `visit` the ops of each substitute, as partListDecompositions does.
void partListSubstitutes(void (*visit)(const char *ops));

#endif
