// Lets a change of the graph consult the backend that it is made for.
#ifndef PART_TORCH_SEMANTICS_ADVISOR_H
#define PART_TORCH_SEMANTICS_ADVISOR_H

#include "Torch/Dialect/Torch.h"

// Each callback gets `userData`.
typedef struct PartAdvisor {
  PartTorch *torch;
  void *userData;
  // Returns whether `op` must not change, as it is skipped or in a partition.
  bool (*keeps)(MlirOperation op, void *userData);
  // Returns whether the backend takes `op`, whole or in pieces.
  bool (*takes)(MlirOperation op, void *userData);
  // Records, for the report, what is about to happen to `op`.
  void (*note)(MlirOperation op, const char *change, void *userData);
} PartAdvisor;

static inline bool partTakesAll(const PartAdvisor *advisor,
                                const MlirOperation *ops, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (partOpRole(advisor->torch, ops[i]) == PartRoleNode &&
        !advisor->takes(ops[i], advisor->userData))
      return false;
  return true;
}

#endif
