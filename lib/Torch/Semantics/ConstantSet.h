// Finds equal constants, and reads little of those that differ.
#ifndef PART_TORCH_SEMANTICS_CONSTANT_SET_H
#define PART_TORCH_SEMANTICS_CONSTANT_SET_H

#include "Torch/Semantics/Constants.h"

// A zeroed set is empty.
typedef struct PartConstantSet {
  PART_VECTOR(const PartConstant *) items;
  PartStringMap byFingerprint;
} PartConstantSet;

// Returns the index of the item with the dtype, layout and bytes of `constant`.
// If there is none, appends `constant`, which must then outlive the set.
size_t partConstantSetAdd(PartArena *arena, PartConstantSet *set,
                          const PartConstant *constant);

#endif
