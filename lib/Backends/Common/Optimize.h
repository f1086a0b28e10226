// What `optimize` adds to a job.
#ifndef PART_BACKENDS_COMMON_OPTIMIZE_H
#define PART_BACKENDS_COMMON_OPTIMIZE_H

#include "Partition/Job.h"

// Sets the rewriters that `job->optimizes` and `job->decomposition` call for.
void partChooseRewriters(PartArena *arena, PartJob *job);

// This is partRunJob, except that the module keeps the original graph if that
// gives a cheaper plan with fewer partitions. It sets `*outCount` to their
// number.
PART_MUST_USE bool partRunBestJob(PartTorch *torch, MlirOperation module,
                                  const PartJob *job, size_t *outCount);

#endif
