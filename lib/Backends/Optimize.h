// What `optimize` adds to a job.
#ifndef PART_BACKENDS_OPTIMIZE_H
#define PART_BACKENDS_OPTIMIZE_H

#include "Partition/Job.h"

// Sets the rewriters that `job->optimizes` and `job->decomposition` call for.
void partChooseRewriters(PartArena *arena, PartJob *job);

// As partRunJob. If the graph as it was has fewer partitions than the optimized
// one, and has any, the module gets those.
PART_MUST_USE bool partRunBestJob(PartTorch *torch, MlirOperation module,
                                  const PartJob *job, size_t *outCount);

#endif
