// part-run is two programs with one Main.c. Loading LLVM takes longer than to
// run a small model, so the one that users start can only interpret a .pt2
// (Quick.c). It hands any other job to the one that has the JIT (Full.c).
#ifndef PART_RUN_UPSTREAM_H
#define PART_RUN_UPSTREAM_H

#include "Options.h"

// Returns if this program can do the job, and otherwise replaces the process.
// It sets `options->run.foreign` if this program has the JIT.
void handOverJob(Options *options, char **argv);

// Makes a context, which the caller owns, with the dialects that this program
// has.
MlirContext createContext(void);

#endif
