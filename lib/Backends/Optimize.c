#include "Backends/Optimize.h"

#include "Attributes/Attributes.h"
#include "Transforms/Decompose.h"
#include "Transforms/Equivalents.h"
#include "Transforms/Simplify.h"
#include "mlir-c/Diagnostics.h"

static const PartRewriter Rewriters[] = {
    {partIsGuardedSoftmax, partBuildPlainSoftmax, partReplaceDecomposed,
     .simplify = partSimplify, .isEquivalent = true},
    {partHasDecomposition, partDecomposeOnce, partReplaceDecomposed,
     .rewriteAll = partDecomposeAll},
    {partHasEquivalent, partBuildFirstEquivalent, partReplaceDecomposed,
     .isEquivalent = true, .needsAll = true},
    {partHasEquivalent, partBuildSecondEquivalent, partReplaceDecomposed,
     .isEquivalent = true, .needsAll = true},
};

void partChooseRewriters(PartArena *arena, PartJob *job) {
  PartRewriter *chosen = PART_NEW(arena, PartRewriter, PART_COUNT(Rewriters));
  job->rewriters = chosen;
  job->rewriterCount = 0;
  for (size_t i = 0; i < PART_COUNT(Rewriters); ++i)
    if (Rewriters[i].isEquivalent ? job->optimizes
                                  : job->decomposition != PartDecomposeNone)
      chosen[job->rewriterCount++] = Rewriters[i];
}

static MlirLogicalResult ignore(MlirDiagnostic diagnostic, void *userData) {
  (void)diagnostic;
  (void)userData;
  return mlirLogicalResultSuccess();
}

// The first run has given every warning.
static size_t runUnoptimized(PartTorch *torch, MlirOperation module,
                             PartJob job) {
  size_t count = 0;
  job.optimizes = false;
  if (job.unoptimizedUserData)
    job.backend.userData = job.unoptimizedUserData;
  partChooseRewriters(&torch->arena, &job);
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(torch->context, ignore, NULL, NULL);
  bool succeeded = partRunJob(torch, module, &job, &count);
  mlirContextDetachDiagnosticHandler(torch->context, handler);
  return succeeded ? count : 0;
}

bool partRunBestJob(PartTorch *torch, MlirOperation module, const PartJob *job,
                    size_t *outCount) {
  if (!job->optimizes || job->requiresFull)
    return partRunJob(torch, module, job, outCount);
  MlirOperation plain = mlirOperationClone(module);
  bool succeeded = partRunJob(torch, module, job, outCount);
  bool mayBeWorse = succeeded && *outCount > 1 &&
                    (job->unoptimizedUserData ||
                     partGetAttribute(module, PART_ATTR_REWRITES).ptr !=
                         partGetAttribute(plain, PART_ATTR_REWRITES).ptr);
  size_t count = mayBeWorse ? runUnoptimized(torch, plain, *job) : 0;
  if (count && count < *outCount) {
    *outCount = count;
    mlirRegionTakeBody(mlirOperationGetRegion(module, 0),
                       mlirOperationGetRegion(plain, 0));
    partRemoveAttribute(module, PART_ATTR_REWRITES);
    for (intptr_t i = 0; i < mlirOperationGetNumAttributes(plain); ++i) {
      MlirNamedAttribute named = mlirOperationGetAttribute(plain, i);
      mlirOperationSetAttributeByName(module, mlirIdentifierStr(named.name),
                                      named.attribute);
    }
  }
  mlirOperationDestroy(plain);
  return succeeded;
}
