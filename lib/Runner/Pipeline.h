// Upstream's passes, from tosa down to the LLVM dialect.
#ifndef PART_RUNNER_PIPELINE_H
#define PART_RUNNER_PIPELINE_H

#include "Runner/Guards.h"

// Each emits an error on failure. Upstream's passes must be registered.

// Runs a pipeline in the syntax of --pass-pipeline, less the outer module.
PART_MUST_USE bool partRunPasses(MlirOperation module, const char *pipeline);

// Afterwards each function takes a pointer for each of its arguments, and then
// one for each result. All shapes must be static.
PART_MUST_USE bool partLowerToLlvm(PartTorch *torch, MlirOperation module,
                                   PartChecks *outChecks);

#endif
