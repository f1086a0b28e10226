// What can be proved of the values of integer tensors.
#ifndef PART_TRANSFORMS_OPTIMIZE_INTERVALS_H
#define PART_TRANSFORMS_OPTIMIZE_INTERVALS_H

#include "Torch/Dialect/Torch.h"

#define PART_ARANGES                                                           \
  "aten.arange.default aten.arange.start aten.arange.start_step"

// Set `torch`, zero the rest, and release `arena` afterwards.
typedef struct PartIntervals {
  PartTorch *torch;
  PartArena arena;
  PartPointerMap byValue;
} PartIntervals;

// Looks at the ops under `function`. An index is taken to be in range, as the
// program fails otherwise, and a dynamic size to be below 2^30.
void partFindIntervals(PartIntervals *intervals, MlirOperation function);
// For a tensor or a number.
bool partFitsInt32(PartIntervals *intervals, MlirValue value);
// Whether `value` is an int64 tensor of known rank.
bool partIsWide(PartTorch *torch, MlirValue value);
// Counts the int64 tensors among the operands, or gives -1 if an integer among
// them may not fit. Sizes and dimensions are not computed with.
int partCountWide(PartIntervals *intervals, MlirOperation op);
// Records that `copy` has the elements of `value`.
void partShareInterval(PartIntervals *intervals, MlirValue value,
                       MlirValue copy);
// Whether `op` gives the same numbers from int32 tensors as from int64 ones.
bool partIgnoresWidth(PartTorch *torch, MlirOperation op);

#endif
