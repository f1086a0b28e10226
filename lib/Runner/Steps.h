// The entry function as a list of steps, which are run one by one. Only what
// they call is compiled: bufferizing and compiling one long function takes time
// that is not linear in its length.
#ifndef PART_RUNNER_STEPS_H
#define PART_RUNNER_STEPS_H

#include "Torch/Dialect/Torch.h"

// Lives in the arena of the PartTorch that planned it.
typedef struct PartSteps {
  PART_VECTOR(const char *) functions; // that steps call, each once
  PART_VECTOR(struct PartStep) steps;
  PART_VECTOR(struct PartBuffer *) buffers, borrowed;
} PartSteps;

// Erases `entry`, and adds functions for its ops to its module.
PartSteps partPlanSteps(PartTorch *torch, MlirOperation entry);

// Calls `functions.items[function]`, with a pointer for each argument and each
// result.
typedef bool (*PartStepCall)(size_t function, void **arrays, void *userData);
// `arrays` has the memory of each argument, which is only read, and then of
// each result. It frees each tensor after its last use. Fails if a call does,
// or if memory runs out.
PART_MUST_USE bool partRunSteps(const PartSteps *steps, void **arrays,
                                PartStepCall call, void *userData);

#endif
