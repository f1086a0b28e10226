// Apple's Metal Performance Shaders, which go by the names of ops alone.
#include "Backends/Common/Backends.h"
#include "Backends/Common/Options.h"
#include "Backends/Declared/Target.h"

static const unsigned char BuiltIn[] = {
#include "Backends/mps.yaml.inc"
};

// An MPS graph indexes one dimension or all of them; the rest takes a kernel.
static bool needsMetalKernel(MlirOperation op, void *userData) {
  PartTorch *torch = ((PartDeclared *)userData)->torch;
  if (!partOpIsOneOf(torch, op, "aten.index.Tensor aten.index_put.default"))
    return false;
  MlirOperation indices = partListOp(partOperand(op, 1));
  int count = 0;
  for (intptr_t i = 0; indices.ptr && partOperand(indices, i).ptr; ++i)
    count += !partIsNone(partOperand(indices, i));
  return count != 1 && count != partTypeOf(torch, partOperand(op, 0))->rank;
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartTorch torch = partTorchCreate(module);
  PartDeclared target = {.torch = &torch};
  bool succeeded = partReadTargetText(
      &target, "MPS's op list",
      mlirStringRefCreate((const char *)BuiltIn, sizeof(BuiltIn)));
  PartJob job = partDeclaredJob(&target);
  job.backend.standsAlone = needsMetalKernel;
  job.aloneLabel = "metal_kernel";
  size_t count = 0;
  succeeded = succeeded && partRunBackend(&torch, module, options, job, &count);
  if (succeeded && !count)
    partWarning(mlirOperationGetLocation(module),
                "nothing can be partitioned for MPS");
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partMpsPass = {
    "mps-partition", "Partition for Apple's Metal Performance Shaders",
    .sharedOptions = partSharedOptions, .run = run};
