// Chooses the function to run.
#ifndef PART_RUNNER_ENTRY_H
#define PART_RUNNER_ENTRY_H

#include "Support/IR.h"

// A null name means `main`, or else the only function. If there is none, this
// returns null, and emits an error at `errors` unless that is null.
MlirOperation partFindFunction(MlirOperation module, const char *name,
                               const MlirLocation *errors);

// Finds the function, inlines its calls, and returns it. On failure it emits an
// error and returns null, and the module is fit only to be destroyed.
MlirOperation partChooseFunction(MlirOperation module, const char *name);

#endif
