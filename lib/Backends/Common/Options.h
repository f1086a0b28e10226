// Reads the options that all partition passes share.
#ifndef PART_BACKENDS_COMMON_OPTIONS_H
#define PART_BACKENDS_COMMON_OPTIONS_H

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Partition/Job.h"

extern const PartOptionSpec partSharedOptions[];

// Fills in all of `job` but its backend, or emits an error. On entry,
// `job->decomposition` and `job->optimizes` hold the defaults.
PART_MUST_USE bool partReadSharedOptions(PartTorch *torch, MlirOperation module,
                                         const PartOptions *options,
                                         PartJob *job);

// Reads the shared options into `job`, and runs it. `outCount` may be null.
PART_MUST_USE bool partRunBackend(PartTorch *torch, MlirOperation module,
                                  const PartOptions *options, PartJob job,
                                  size_t *outCount);

// Returns whether `name` can start the name of a function and of a file.
bool partIsBackendName(const char *name);

#endif
