// What kinds of op have in common, beyond what their schemas say.
#ifndef PART_TORCH_SEMANTICS_TRAITS_H
#define PART_TORCH_SEMANTICS_TRAITS_H

#include "Torch/Dialect/Torch.h"

typedef enum PartTrait {
  // Gives only elements of its first operand, unless it casts or is training.
  PartTraitRearranges = 1 << 0,
  PartTraitPermutes = 1 << 1, // only reorders dimensions
  PartTraitKeepsElements = 1
                           << 2, // gives its operand's elements, in their order
  PartTraitKeepsIfSameType = 1 << 3, // does so if the type does not change
  PartTraitNoArithmetic = 1 << 4,    // a Core ATen op that only copies or fills
  PartTraitFromNumbers = 1 << 5,     // makes a tensor out of numbers alone
  PartTraitClamps = 1 << 6,          // holds each element between two bounds
} PartTrait;

// The traits of the op with this key. Slow.
unsigned partTraitsOfKey(const char *key);
// Whether `op`, which may be null, has any of `traits`.
bool partOpHasTrait(PartTorch *torch, MlirOperation op, unsigned traits);

// Whether the one result of `op` holds only elements of its first operand, as
// that of a view or a permute does. `op` may be null.
bool partIsShapeOnly(PartTorch *torch, MlirOperation op);
// Whether `op` is a view, a copy, a cast or the like, or only makes a constant.
bool partOnlyMovesData(PartTorch *torch, MlirOperation op);

#endif
