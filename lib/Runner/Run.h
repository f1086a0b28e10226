// Runs one call of a module's function on the CPU.
#ifndef PART_RUNNER_RUN_H
#define PART_RUNNER_RUN_H

#include "Arrays/Array.h"

enum { PartOptLevelBySize = -1, PartMaxOptLevel = 3 };

typedef struct PartRunOptions {
  const char *function; // may be null; see partIsolateFunction
  const char *prefix;   // of the names of this call's arrays
  int optLevel;
} PartRunOptions;

// Compiles a copy of `module` for the shapes of `inputs`, and calls it. Appends
// the outputs and the states to `outputs`, in `arena`. On failure emits an
// error. The context needs upstream's dialects, passes and LLVM translations.
PART_MUST_USE bool partRun(MlirOperation module, const PartRunOptions *options,
                           const PartArrays *inputs, PartArena *arena,
                           PartArrays *outputs);

#endif
