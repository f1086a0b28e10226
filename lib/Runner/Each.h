// Runs a function on each of several samples, as Arrays/Samples.h has them.
#ifndef PART_RUNNER_EACH_H
#define PART_RUNNER_EACH_H

#include "Runner/Run.h"

// Returns whether `input_0` has one more axis than the function's first input.
bool partHasSampleAxis(MlirOperation module, const PartRunOptions *options,
                       const PartArrays *inputs);

// Works like partRun, on the samples at `path` in their order. Each call starts
// from the state that the one before it left. The outputs get a leading axis.
PART_MUST_USE bool partRunEach(MlirOperation module,
                               const PartRunOptions *options, const char *path,
                               PartArena *arena, PartArrays *outputs);

#endif
