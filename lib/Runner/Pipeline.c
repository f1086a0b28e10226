#include "Runner/Pipeline.h"

#include "Bridge/Bridge.h"
#include "Runner/Corrections.h"
#include "mlir-c/Pass.h"

// The decompositions are for transposed convolutions. That of a padded
// depthwise one is wrong, so the others are lowered first.
static const char ToLinalg[] =
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-optional-decompositions,"
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},"
    "tosa-to-tensor,convert-elementwise-to-linalg,reconcile-unrealized-casts)";

static const char ToLoops[] =
    "one-shot-bufferize{bufferize-function-boundaries "
    "allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},"
    "buffer-results-to-out-params{hoist-static-allocs modify-public-functions},"
    "func.func(convert-linalg-to-loops)";

static const char ToLlvm[] =
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,arith-expand,"
    "convert-math-to-llvm{approximate-log1p=false},convert-math-to-libm,"
    "finalize-memref-to-llvm{use-aligned-alloc use-generic-functions},"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-arith-to-llvm,"
    "convert-cf-to-llvm,convert-index-to-llvm,convert-ub-to-llvm,"
    "reconcile-unrealized-casts";

bool partRunPasses(MlirOperation module, const char *pipeline) {
  PartArena arena = {0};
  PartText why = {.arena = &arena};
  MlirPassManager manager = mlirPassManagerCreateOnOperation(
      mlirOperationGetContext(module), partRef("builtin.module"));
  mlirPassManagerEnableVerifier(manager, false);
  bool succeeded =
      mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(manager), partRef(pipeline),
          partTextCallback, &why)) ||
      partError(mlirOperationGetLocation(module), "%s", partTextRef(&why).data);
  succeeded = succeeded && mlirLogicalResultIsSuccess(
                               mlirPassManagerRunOnOp(manager, module));
  mlirPassManagerDestroy(manager);
  partArenaRelease(&arena);
  return succeeded;
}

// Emits an error for the first op whose name has the prefix or, if `isWanted`,
// lacks it.
static bool checkOps(PartTorch *torch, MlirOperation module, const char *prefix,
                     bool isWanted) {
  PartOps ops = {0};
  partCollectOps(&torch->arena, module, &ops);
  MlirOperation cast = {0};
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    if (partStartsWith(partOpName(op), prefix) == isWanted)
      continue;
    if (!partOpIs(op, "builtin.unrealized_conversion_cast"))
      return partError(mlirOperationGetLocation(op),
                       "cannot run '%.*s': it has no lowering to LLVM",
                       PART_SLICE(partOpName(op)));
    cast = cast.ptr ? cast : op;
  }
  return !cast.ptr ||
         partError(mlirOperationGetLocation(cast),
                   "cannot run a value of type %s: it has no lowering to LLVM",
                   partTypeText(&torch->arena,
                                mlirValueGetType(partResult(cast, 0))));
}

bool partLowerToLlvm(PartTorch *torch, MlirOperation module,
                     PartChecks *outChecks) {
  if (!partRunPasses(module, ToLinalg))
    return false;
  partCorrectKernels(torch, module);
  if (!partRunPasses(module, "canonicalize{region-simplify=disabled}") ||
      !checkOps(torch, module, "tosa.", false))
    return false;
  partAddGuards(torch, module);
  if (!partRunPasses(module, ToLoops))
    return false;
  partLowerChecks(torch, module, outChecks);
  return partRunPasses(module, ToLlvm) &&
         checkOps(torch, module, "llvm.", true);
}
