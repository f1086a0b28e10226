// One run of one backend over a module: decide, group, tag and outline.
#ifndef PART_PARTITION_JOB_H
#define PART_PARTITION_JOB_H

#include "Torch/Dialect/Torch.h"
#include "part-c/Backend.h"

typedef enum PartDecomposition {
  PartDecomposeNone,
  PartDecomposeOnDemand,
  PartDecomposeAll,
} PartDecomposition;

typedef PART_VECTOR(const char *) PartStrings;

typedef struct PartJob {
  PartBackend backend;
  MlirAttribute compileSpecs; // an array of [key, value] arrays
  PartDecomposition decomposition;
  PartStrings typesToSkip, namesToSkip, modulesToSkip;
  size_t minOps, maxPartitions; // zero for no limit
  bool tagsOnly, requiresFull;
  bool explainsDecisions; // as remarks
  // If not null, tags are BACKEND_P_C instead of tagN, and that of an op that
  // stands alone is BACKEND_P_LABEL_C.
  const char *aloneLabel;
} PartJob;

// Sets `*outCount` to the number of partitions made. On failure emits an error
// and leaves valid IR.
PART_MUST_USE bool partRunJob(PartTorch *torch, MlirOperation module,
                              const PartJob *job, size_t *outCount);

#endif
