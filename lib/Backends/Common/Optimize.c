#include "Backends/Common/Optimize.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Quantize/Quantize.h"
#include "Rewrite/Decompose.h"
#include "Rewrite/Respell.h"
#include "Transforms/Language/Language.h"
#include "Transforms/Optimize/Equivalents.h"
#include "Transforms/Optimize/Simplify.h"
#include "mlir-c/Diagnostics.h"

static const PartRewriter Rewriters[] = {
    {partIsGuardedSoftmax, partBuildPlainSoftmax, partReplaceDecomposed,
     .simplify = partSimplify, .isEquivalent = true},
    {partHasDecomposition, partDecomposeOnce, partReplaceDecomposed,
     .rewriteAll = partDecomposeAll},
    {partIsOnVolumes, partBuildOnImages, partReplaceDecomposed,
     .isEquivalent = true},
    {partHasEquivalent, partBuildFirstEquivalent, partReplaceDecomposed,
     .isEquivalent = true, .needsAll = true},
    {partHasEquivalent, partBuildSecondEquivalent, partReplaceDecomposed,
     .isEquivalent = true, .needsAll = true},
    {partHasEquivalent, partBuildThirdEquivalent, partReplaceDecomposed,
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

// The first run has given every warning. A run that fails has no partitions.
static PartJobResult runUnoptimized(PartTorch *torch, MlirOperation module,
                                    PartJob job) {
  PartJobResult result;
  job.optimizes = false;
  partChooseRewriters(&torch->arena, &job);
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(torch->context, ignore, NULL, NULL);
  bool succeeded = partRunJob(torch, module, &job, &result);
  mlirContextDetachDiagnosticHandler(torch->context, handler);
  return succeeded ? result : (PartJobResult){0};
}

// A call of a delegate takes some microseconds, and the host's kernels take
// some nanoseconds for each unit of work.
static double costOf(PartJobResult plan) {
  enum { WorkOfCall = 4096 };
  return plan.hostWork + ((double)plan.partitions * WorkOfCall);
}

// Even an empty list of rewrites keeps the report from advising `optimize`.
static void takePlan(MlirOperation module, MlirOperation plain) {
  mlirRegionTakeBody(mlirOperationGetRegion(module, 0),
                     mlirOperationGetRegion(plain, 0));
  partSetAttribute(module, PART_ATTR_REWRITES,
                   mlirArrayAttrGet(mlirOperationGetContext(module), 0, NULL));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(plain); ++i) {
    MlirNamedAttribute named = mlirOperationGetAttribute(plain, i);
    mlirOperationSetAttributeByName(module, mlirIdentifierStr(named.name),
                                    named.attribute);
  }
}

// No plan is compared with one that lacks these changes, as a plan's cost does
// not know how small a dynamic size will be.
static bool shrink(PartTorch *torch, MlirOperation module, const PartJob *job,
                   PartGraphChange *change) {
  return !job->optimizes || !job->followsRunTimeSizes ||
         partChangeForJob(torch, module, job, change);
}

bool partRunBestJob(PartTorch *torch, MlirOperation module, const PartJob *job,
                    size_t *outCount) {
  PartJobResult best;
  bool needsRespelling =
      job->rewriterCount && partIsInTorchMlirOps(torch, module);
  if (!shrink(torch, module, job, partRewriteAttention))
    return false;
  PART_FOR_OPS (op, partFirstBlock(module))
    if (job->unshare && partIsPublicFunction(op))
      job->unshare(torch, op);
  // The quantizer learns from every row of the samples, and not only the last.
  if ((job->quantizes && !partQuantize(torch, module, job)) ||
      !shrink(torch, module, job, partKeepLastRows))
    return false;
  MlirOperation plain = job->optimizes && !job->requiresFull
                            ? mlirOperationClone(module)
                            : (MlirOperation){0};
  bool succeeded = partRunJob(torch, module, job, &best);
  if (plain.ptr && succeeded && best.partitions > 1 &&
      partGetAttribute(module, PART_ATTR_REWRITES).ptr !=
          partGetAttribute(plain, PART_ATTR_REWRITES).ptr) {
    PartJobResult other = runUnoptimized(torch, plain, *job);
    if (other.partitions && other.partitions < best.partitions &&
        costOf(other) < costOf(best)) {
      takePlan(module, plain);
      best = other;
    }
  }
  if (plain.ptr)
    mlirOperationDestroy(plain);
  for (size_t i = 0; succeeded && i < best.decisions.count; ++i)
    partRemark(best.decisions.items[i].location, "%s",
               best.decisions.items[i].text);
  if (succeeded && needsRespelling)
    partSpellInTorchMlirOps(torch, module);
  *outCount = best.partitions;
  return succeeded;
}
