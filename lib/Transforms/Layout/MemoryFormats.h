// Adds and removes copies between contiguous and channels-last storage. A copy
// is an `aten._to_copy` with a memory format: it changes the strides, but not
// the shape, dtype or values.
#ifndef PART_TRANSFORMS_LAYOUT_MEMORYFORMATS_H
#define PART_TRANSFORMS_LAYOUT_MEMORYFORMATS_H

#include "Torch/Semantics/OpSet.h"

// Gives each of `ops` under `root` channels-last copies of its rank-4
// activations, and its users contiguous copies of its rank-4 results. Null
// `ops` means 2-D convolutions.
void partPermuteMemoryFormats(PartTorch *torch, MlirOperation root,
                              PartOpSet *ops);

// Removes the copies under `root` that are repeated, undone, idle or unused.
void partMergeMemoryFormats(PartTorch *torch, MlirOperation root);

#endif
