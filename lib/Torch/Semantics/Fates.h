// Finds the floats whose last bit, or whose NaNs, a later op would show.
#ifndef PART_TORCH_SEMANTICS_FATES_H
#define PART_TORCH_SEMANTICS_FATES_H

#include "Torch/Dialect/Torch.h"

typedef enum PartFate {
  // It is rounded, cast or compared, so that an error in its last bit can
  // become a whole unit. The ops on the way keep exact values exact.
  PartFateRounded,
  PartFateTestedForNan,
  PartFateCount
} PartFate;

// Zero it. Each fate is worked out for the whole module when it is first asked
// for, and lives in the arena of the PartTorch.
typedef struct PartFates {
  PartPointerMap *reached[PartFateCount];
} PartFates;

// Returns whether a result of `op` meets `fate`, in any function of its module.
// An op that has been built since gets the answer of the op whose place it
// takes, as it has that op's location.
bool partMeetsFate(PartTorch *torch, PartFates *fates, MlirOperation op,
                   PartFate fate);

#endif
