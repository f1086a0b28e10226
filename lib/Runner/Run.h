// Runs one call of a module's function on the CPU.
#ifndef PART_RUNNER_RUN_H
#define PART_RUNNER_RUN_H

#include "Arrays/Array.h"
#include "Eval/Eval.h"

enum { PartOptLevelBySize = -1, PartMaxOptLevel = 3 };

// What runs the ops of other dialects than torch. `attach` sets an
// interpreter's `runForeign` and `userData`, and `detach` frees what those have
// made.
typedef struct PartForeignRunner {
  void (*attach)(PartEval *eval, int optLevel);
  void (*detach)(PartEval *eval);
} PartForeignRunner;

typedef struct PartRunOptions {
  const char *function; // may be null; see partChooseFunction
  const char *prefix;   // of the names of this call's arrays
  int optLevel;
  const PartForeignRunner *foreign; // may be null
} PartRunOptions;

// Calls a function of `module` on `inputs`, and leaves the module as it is.
// Appends the outputs and the states to `outputs`, in `arena`. On failure emits
// an error.
PART_MUST_USE bool partRun(MlirOperation module, const PartRunOptions *options,
                           const PartArrays *inputs, PartArena *arena,
                           PartArrays *outputs);

#endif
