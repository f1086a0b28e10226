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

typedef struct PartJit PartJit;

// `level` is from 0 to 3. The caller destroys the result, and may destroy the
// module at once. On failure it emits an error, and returns null.
PartJit *partJitCreate(MlirOperation module, unsigned level,
                       const PartSteps *steps);
void partJitDestroy(PartJit *jit); // which may be null

// `arrays` is as for partRunSteps. On failure, also of a check, emits an error.
PART_MUST_USE bool partJitRun(PartJit *jit, const PartChecks *checks,
                              const PartSteps *steps, void **arrays);

#endif
