#ifndef PART_TRANSFORMS_SIZES_BOUNDS_H
#define PART_TRANSFORMS_SIZES_BOUNDS_H

#include "Torch/Dialect/Torch.h"

// This stands for a number that has no upper bound.
#define PART_UNBOUNDED ((int64_t)1 << 40)

// After the bounds of a tensor, at this index, comes a hash of all the sizes
// that it was seen to take. It differs for two that may have different sizes.
enum { PartSizeTrace = PartMaxRank };

// Maps each dynamic tensor of `functions` that has a bound to its largest
// sizes, as an array of int64_t, over all calls of the public functions of
// `module`. The IR ends up as it was.
//
// Shapes are worked out exactly at the ends of the symbols' ranges, and on
// both sides of the last step of a size that may be periodic. A size that peaks
// elsewhere gets too low a bound, which the runtime reports when it is reached.
PartPointerMap partFindBounds(PartTorch *torch, MlirOperation module,
                              const PartOps *functions);

#endif
