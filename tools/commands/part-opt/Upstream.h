// part-opt is two programs with one Main.c. Loading all of MLIR takes longer
// than most jobs, so the one that users start has only what our passes need
// (Quick.c). Any other job it hands to the one that has everything (Full.c).
#ifndef PART_OPT_UPSTREAM_H
#define PART_OPT_UPSTREAM_H

#include "Import/Input.h"

// Each returns if this program can do the job, and otherwise replaces the
// process. The first comes before all else, and `argv` must outlive the second.
void handOverCommand(char **argv);
void handOverInput(const char *path, const PartInput *input);

// Adds the dialects and passes of MLIR's that this program has.
void registerUpstream(MlirDialectRegistry registry);

#endif
