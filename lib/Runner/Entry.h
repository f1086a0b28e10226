// Fits a function to the arrays of one call. Each step emits an error on
// failure, and leaves a module that is fit only to be destroyed.
#ifndef PART_RUNNER_ENTRY_H
#define PART_RUNNER_ENTRY_H

#include "Arrays/Array.h"

typedef struct PartEntry {
  PartTorch *torch;
  MlirOperation function;
  const char *prefix; // of the names of this call's arrays
  const PartArrays *inputs;
  // Set by the steps below, in the arena of `torch`.
  PART_VECTOR(const PartArray *) arguments;
  PART_VECTOR(const char *) resultNames;
} PartEntry;

// Leaves the function `name` alone in `module`, with its calls inlined, and
// returns it. A null name means `main`, or else the only function.
MlirOperation partIsolateFunction(MlirOperation module, const char *name);

// Gives each tensor argument the builtin type of its array, and makes each
// scalar a constant. What the function writes becomes further results.
PART_MUST_USE bool partBindArguments(PartEntry *entry);

// Gives the results, whose shapes must be static by now, builtin types. Appends
// a zeroed array for each to `outputs`, in `arena`. The function gives only
// those that are not empty.
PART_MUST_USE bool partBindResults(PartEntry *entry, PartArena *arena,
                                   PartArrays *outputs);

#endif
