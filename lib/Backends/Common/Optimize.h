// Adds the work of the `optimize` option to a job.
#ifndef PART_BACKENDS_COMMON_OPTIMIZE_H
#define PART_BACKENDS_COMMON_OPTIMIZE_H

#include "Partition/Job.h"

// Sets the rewriters that `job->optimizes` and `job->decomposition` call for.
void partChooseRewriters(PartArena *arena, PartJob *job);

// Works like partRunJob, but quantizes first if the job asks for that, and
// keeps the unoptimized graph if that gives a cheaper plan with fewer
// partitions. Sets `*outCount` to the number of partitions.
PART_MUST_USE bool partRunBestJob(PartTorch *torch, MlirOperation module,
                                  const PartJob *job, size_t *outCount);

#endif
