// Other forms of ops, which a backend may take where it refuses the op itself.
// The functions are those of a PartRewriter.
#ifndef PART_TRANSFORMS_OPTIMIZE_EQUIVALENTS_H
#define PART_TRANSFORMS_OPTIMIZE_EQUIVALENTS_H

#include "Torch/Dialect/Torch.h"

// Attention's softmax, without the ops on booleans around it.
bool partIsGuardedSoftmax(PartTorch *torch, MlirOperation op);
PART_MUST_USE bool partBuildPlainSoftmax(PartTorch *torch, MlirOperation op,
                                         PartOps *created,
                                         PartValues *replacements);

// Any op with a row in the table. It may have two forms.
bool partHasEquivalent(PartTorch *torch, MlirOperation op);
PART_MUST_USE bool partBuildFirstEquivalent(PartTorch *torch, MlirOperation op,
                                            PartOps *created,
                                            PartValues *replacements);
PART_MUST_USE bool partBuildSecondEquivalent(PartTorch *torch, MlirOperation op,
                                             PartOps *created,
                                             PartValues *replacements);

#endif
