// Chooses the function to run.
#ifndef PART_RUNNER_ENTRY_H
#define PART_RUNNER_ENTRY_H

#include "Support/IR.h"

// Finds the function `name` in `module`, inlines its calls, and returns it. A
// null name means `main`, or else the only function. On failure it emits an
// error and returns null, and the module is fit only to be destroyed.
MlirOperation partChooseFunction(MlirOperation module, const char *name);

#endif
