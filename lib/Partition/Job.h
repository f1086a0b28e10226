// A job runs one backend over a module: it decides, groups, tags and outlines.
#ifndef PART_PARTITION_JOB_H
#define PART_PARTITION_JOB_H

#include "Torch/Semantics/Advisor.h"
#include "part-c/Backend.h"

typedef enum PartDecomposition {
  PartDecomposeNone,
  PartDecomposeOnDemand,
  PartDecomposeAll,
} PartDecomposition;

// Offers other forms of an op, for a backend that refuses the op itself.
typedef struct PartRewriter {
  bool (*appliesTo)(PartTorch *torch, MlirOperation op); // quick
  // Builds the form just before `op`, which it leaves alone. Appends the new
  // ops, and a value for each result. If it fails, it has built nothing.
  bool (*build)(PartTorch *torch, MlirOperation op, PartOps *created,
                PartValues *replacements);
  // Puts what `build` gave in the place of `op`, and erases `op`.
  void (*replace)(PartTorch *torch, MlirOperation op,
                  const PartValues *replacements);
  // If not null, rewrites for PartDecomposeAll every op that `keeps` does not.
  void (*rewriteAll)(PartTorch *torch, MlirOperation root,
                     bool (*keeps)(MlirOperation op, void *userData),
                     void *userData);
  // If not null, changes a function before any op is tried.
  void (*simplify)(const PartAdvisor *advisor, MlirOperation function);
  bool isEquivalent; // no decomposition: it is reported, and explains nothing
  bool needsAll;     // of its pieces accepted, and not only one that computes
} PartRewriter;

typedef PART_VECTOR(const char *) PartStrings;

typedef struct PartJob {
  PartBackend backend;
  MlirAttribute compileSpecs; // an array of [key, value] arrays
  PartDecomposition decomposition;
  bool optimizes; // may change the graph so that more of it is taken
  const PartRewriter *rewriters; // tried in this order
  size_t rewriterCount;
  PartStrings typesToSkip, namesToSkip, modulesToSkip;
  size_t minOps, maxPartitions; // zero for no limit
  size_t mostBorderValues;      // that enter or leave one partition; likewise
  int64_t memory;               // of one partition, in bytes; likewise
  // Maps the dynamic tensors of `functions` to their largest sizes. It is used
  // when `memory` is set.
  PartPointerMap (*findBounds)(PartTorch *torch, MlirOperation module,
                               const PartOps *functions);
  bool tagsOnly, requiresFull;
  bool explainsDecisions;
  bool followsRunTimeSizes; // at no cost, so a smaller tensor is less work
  // If not null, gives ops their own copies of what cannot cross a border.
  void (*unshare)(PartTorch *torch, MlirOperation function);
  // If not null, tags are BACKEND_P_C instead of tagN, and that of an op that
  // stands alone is BACKEND_P_LABEL_C.
  const char *aloneLabel;

  // The rest is for the quantizer, which runs before the job if it is asked to.
  const struct PartQuantizeRequest *quantizes;
  // If this is null, any bracket that the backend takes runs on integers.
  bool (*hasIntegerKernel)(PartTorch *torch, MlirOperation op);
  bool scalesAtRunTime; // the inputs of linear layers
} PartJob;

typedef struct PartDecision {
  MlirLocation location;
  const char *text;
} PartDecision;
typedef PART_VECTOR(PartDecision) PartDecisions;

typedef struct PartJobResult {
  PartDecisions decisions; // if the job explains them; in the arena of `torch`
  size_t partitions;
  double hostWork; // of the ops that the backend refused, by partLikelyWork
} PartJobResult;

// On failure these emit an error and leave valid IR.

// Makes one change to each function, for the job's backend.
typedef void PartGraphChange(const PartAdvisor *advisor,
                             MlirOperation function);
PART_MUST_USE bool partChangeForJob(PartTorch *torch, MlirOperation module,
                                    const PartJob *job,
                                    PartGraphChange *change);

// Makes the changes to the graph that partRunJob would begin with, and no more.
PART_MUST_USE bool partPrepareJob(PartTorch *torch, MlirOperation module,
                                  const PartJob *job);

PART_MUST_USE bool partRunJob(PartTorch *torch, MlirOperation module,
                              const PartJob *job, PartJobResult *out);

#endif
