// Other forms of ops, which a backend may take where it refuses the op itself.
#ifndef PART_TRANSFORMS_EQUIVALENTS_H
#define PART_TRANSFORMS_EQUIVALENTS_H

#include "Torch/Dialect/Torch.h"

bool partHasEquivalent(PartTorch *torch, MlirOperation op);
// As partDecomposeOnce.
PART_MUST_USE bool partBuildEquivalent(PartTorch *torch, MlirOperation op,
                                       PartOps *created,
                                       PartValues *replacements);

#endif
