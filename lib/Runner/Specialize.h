// Makes every shape and every scalar of a function static, for one call.
#ifndef PART_RUNNER_SPECIALIZE_H
#define PART_RUNNER_SPECIALIZE_H

#include "Arrays/Array.h"

// Runs the function as far as `tensor`, which is defined outside any region and
// after only static ops. Emits an error on failure.
typedef struct PartEvaluator {
  bool (*evaluate)(MlirValue tensor, PartArray *out, void *userData);
  void *userData;
} PartEvaluator;

// The arguments of `function` must be static. `evaluator` is asked only where a
// size or a scalar depends on a tensor's contents. Emits an error on failure,
// as when an assertion on sizes does not hold.
PART_MUST_USE bool partSpecialize(PartTorch *torch, MlirOperation function,
                                  PartEvaluator evaluator);

#endif
