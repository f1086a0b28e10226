// Proves bounds on the values of integer tensors.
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

// Finds the bounds of the values under `function`. It assumes that an index is
// in range, as the program fails otherwise, and a dynamic size is below 2^30.
void partFindIntervals(PartIntervals *intervals, MlirOperation function);
// `value` may be a tensor or a number.
bool partFitsInt32(PartIntervals *intervals, MlirValue value);
// Returns whether `value` is an int64 tensor of known rank.
bool partIsWide(PartTorch *torch, MlirValue value);
// Counts the int64 tensors among the operands, or returns -1 if an integer
// operand may not fit int32. It ignores sizes and dimensions.
int partCountWide(PartIntervals *intervals, MlirOperation op);
// Records that `copy` has the elements of `value`.
void partShareInterval(PartIntervals *intervals, MlirValue value,
                       MlirValue copy);
// Returns whether `op` gives the same numbers from int32 tensors as from int64.
bool partIgnoresWidth(PartTorch *torch, MlirOperation op);

#endif
