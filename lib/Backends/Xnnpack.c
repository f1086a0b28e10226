// XNNPACK, the fast kernels for CPUs.
#include "Xnnpack/Xnnpack.h"

#include "Attributes/Attributes.h"
#include "Backends/Common/Backends.h"
#include "Backends/Common/Optimize.h"
#include "Backends/Common/Options.h"
#include "Partition/Skips.h"
#include "Partition/Work.h"
#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Table.h"

// Every callback gets this, and most need only its first member.
typedef struct Context {
  PartTorch torch;
  PartFates fates;
} Context;

static bool accepts(MlirOperation op, PartRefusal *refusal, void *torch) {
  if (!partXnnAccepts(torch, &((Context *)torch)->fates, op, refusal))
    return false;
  // The lowering reads no sizes from a list, but the list would have to enter.
  PartInts sizes;
  if (partOpHasTrait(torch, op, PartTraitKeepsElements) &&
      partListOp(partOperand(op, 1)).ptr &&
      !partConstantInts(partOperand(op, 1), &sizes))
    return partRefuse(
        refusal, PartReasonDynamicShape,
        "its sizes are not constants, and XNNPACK works out only one");
  return true;
}

// The lowering finds by itself what runs on integers. A unit only keeps the ops
// that it needs for that together.
static bool acceptsUnit(MlirOperation op, intptr_t count,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *torch) {
  (void)op;
  for (intptr_t i = 0; i < count; ++i)
    if (!accepts(members[i], refusal, torch))
      return false;
  return true;
}

static bool mayLeave(MlirValue value, PartRefusal *refusal, void *torch) {
  return partXnnMayCross(torch, value, refusal);
}

static bool mayEnter(MlirValue value, MlirOperation user, PartRefusal *refusal,
                     void *torch) {
  (void)user;
  return partXnnMayCross(torch, value, refusal);
}

// The host has a view for free, and XNNPACK would copy.
static bool computes(MlirOperation op, void *torch) {
  return !partOpHasTrait(torch, op,
                         PartTraitKeepsElements | PartTraitKeepsIfSameType) &&
         !partOpIsOneOf(torch, op, "aten.unsqueeze.default");
}

// Any other bracket runs in floats, which would only add to the error.
static bool hasIntegerKernel(PartTorch *torch, MlirOperation op) {
  static const char *const Rows[] = {
      "linear addmm mm convolution conv1d conv2d add.Tensor sub.Tensor "
      "mul.Tensor mean mean.dim max_pool2d max_pool2d_with_indices cat "
      "split_with_sizes constant_pad_nd relu relu6 hardtanh clamp abs neg exp "
      "log sqrt hardswish sigmoid tanh elu",
      NULL};
  static const void *const Tables[] = {(const void *)Rows, NULL};
  return partIsShapeOnly(torch, op) ||
         partFindRow(torch, op, Tables, sizeof *Rows);
}

// A loop on the host is as fast as an unrolled layer, unless that is tiny. And
// without the weight cache, each unrolled step would pack the weights again.
static bool isWorthLoops(PartTorch *torch, MlirOperation op) {
  enum { FewSteps = 16, FewProducts = 1 << 18 };
  PartInts shape = partShapeOf(partTypeOf(torch, partOperand(op, 0)));
  int64_t steps =
      shape.items[partArgumentFlag(torch, op, "batch_first", false)];
  return steps > FewSteps ||
         (steps > 1 && partMultiplyAccumulates(torch, op) > FewProducts);
}

static void rollLayers(PartTorch *torch, MlirOperation function,
                       const PartJob *job) {
  PartSkips *skips = partSkipsCreate(torch, job);
  PartOps layers = {0};
  PART_FOR_OPS (op, partFirstBlock(function))
    if (partRuleOfLoops(torch, op).apply && isWorthLoops(torch, op) &&
        !partGetAttribute(op, PART_ATTR_TAG).ptr &&
        partSkipsAllow(skips, op, &(PartRefusal){.arena = &torch->arena}))
      PART_PUSH(&torch->arena, &layers, op);
  for (size_t i = 0; i < layers.count; ++i) {
    PartRule rule = partRuleOfLoops(torch, layers.items[i]);
    partRewriteOp(torch, layers.items[i], &rule);
  }
}

static bool run(MlirOperation module, const PartOptions *options) {
  Context context = {.torch = partTorchCreate(module)};
  PartTorch *torch = &context.torch;
  PartJob job = {.backend = {sizeof(PartBackend), "xnnpack", torch, accepts,
                             acceptsUnit, mayEnter, mayLeave,
                             .computes = computes},
                 .decomposition = PartDecomposeOnDemand,
                 .optimizes = true,
                 .mostBorderValues = PartXnnMostBorderValues,
                 .followsRunTimeSizes = true,
                 .unshare = partXnnUnshareScales,
                 .hasIntegerKernel = hasIntegerKernel,
                 .scalesAtRunTime = true};
  size_t count = 0;
  bool succeeded = partReadSharedOptions(torch, module, options, &job);
  if (succeeded && partOptionFlag(options, "f16-sums"))
    job.compileSpecs =
        partAppendCompileSpec(&torch->arena, job.compileSpecs,
                              partRef(PART_XNN_F16_SUMS), partRef("1"));
  bool mayLoop = job.optimizes && job.decomposition != PartDecomposeNone &&
                 !job.requiresFull && !job.quantizes;
  PART_FOR_OPS (op, partFirstBlock(module))
    if (succeeded && mayLoop && partIsPublicFunction(op))
      rollLayers(torch, op, &job);
  succeeded = succeeded && partRunBestJob(torch, module, &job, &count);
  // Each layer of a transformer leaves the host the same work on its mask.
  PART_FOR_OPS (op, partFirstBlock(module))
    if (succeeded && partIsPublicFunction(op) &&
        partOptionSwitch(options, "optimize", true))
      partMergeEqualOps(op);
  partTorchDestroy(torch);
  return succeeded;
}

const PartPassSpec partXnnpackPass = {
    "xnnpack-partition", "Partition for XNNPACK, the fast kernels for CPUs",
    (const PartOptionSpec[]){
        {"f16-sums", PartOptionFlag, NULL,
         "Sum f16 products in f16: faster on many phones, but less exact"},
        {0}},
    partSharedOptions, .run = run};
