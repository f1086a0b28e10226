// Tracks the ops that the user told a backend to leave alone.
#ifndef PART_PARTITION_SKIPS_H
#define PART_PARTITION_SKIPS_H

#include "Partition/Job.h"

// The skips live in the arena of `torch`.
typedef struct PartSkips PartSkips;

// Returns null if the job skips nothing. The functions below accept that null.
PartSkips *partSkipsCreate(PartTorch *torch, const PartJob *job);
// Makes skips of the `modules` that another option names.
PartSkips *partSkipsOfModules(PartTorch *torch, const char *option,
                              const PartStrings *modules);

// Returns false, with a refusal, if `op` is skipped. Remembers what matched.
bool partSkipsAllow(PartSkips *skips, MlirOperation op, PartRefusal *refusal);
// Also refuses an op that must stay on the host whatever a backend says.
bool partMayLeaveHost(PartTorch *torch, PartSkips *skips, MlirOperation op,
                      PartRefusal *refusal);

// Warns of each entry that matched no op so far, and names the nearest.
void partSkipsWarnOfUnmatched(PartSkips *skips, MlirLocation location);

#endif
