// Compiles a module of the LLVM dialect with ORC, and runs the steps on it.
#ifndef PART_RUNNER_JIT_H
#define PART_RUNNER_JIT_H

#include "Runner/Steps.h"
#include "Support/IR.h"

// `(i32, i32) -> ()`: ends the call if its first argument is zero. The second
// is the index of the check.
#define PART_CHECK_NAME "part_check"

typedef struct PartCheck {
  MlirLocation location;
  const char *message;
} PartCheck;
typedef PART_VECTOR(PartCheck) PartChecks;

// `level` is from 0 to 3. On failure, also of a check, emits an error.
PART_MUST_USE bool partJitRun(MlirOperation module, unsigned level,
                              const PartChecks *checks, const PartSteps *steps);

#endif
