// MediaTek's NeuroPilot. Only its closed converter knows what it supports.
#include "Backends/Backends.h"
#include "Backends/OpList.h"
#include "Backends/Options.h"
#include "Torch/Semantics/Quantized.h"

// Inferred from the models that MediaTek's examples lower with nothing skipped.
const char partNeuropilotOps[] =
    "aten._native_batch_norm_legit_no_training.default "
    "aten._safe_softmax.default aten.add.Tensor aten.addmm.default "
    "aten.avg_pool2d.default aten.bmm.default aten.cat.default "
    "aten.clamp.default aten.clone.default aten.convolution.default "
    "aten.div.Tensor aten.expand.default aten.gelu.default "
    "aten.hardtanh.default aten.max_pool2d_with_indices.default aten.mean.dim "
    "aten.mul.Scalar aten.mul.Tensor aten.native_layer_norm.default "
    "aten.permute.default aten.pixel_shuffle.default aten.relu.default "
    "aten.select.int aten.squeeze.dims aten.tanh.default "
    "aten.unsqueeze.default aten.upsample_bilinear2d.default "
    "aten.upsample_bilinear2d.vec aten.upsample_nearest2d.default "
    "aten.upsample_nearest2d.vec aten.view.default "
    "quantized_decomposed.dequantize_per_channel.default "
    "quantized_decomposed.dequantize_per_tensor.default "
    "quantized_decomposed.quantize_per_channel.default "
    "quantized_decomposed.quantize_per_tensor.default";

static bool accepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  const PartOpList *list = userData;
  if (partOpIsOneOf(list->torch, op, "aten._to_copy.default"))
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "NeuroPilot takes no aten._to_copy.default, whatever the "
                      "op list says");
  return partListAccepts(op, refusal, userData);
}

// A unit is as good as its members, which give their own reasons.
static bool acceptsUnit(MlirOperation op, intptr_t memberCount,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData) {
  (void)op;
  PartRefusal ofMember = {.arena = refusal->arena};
  for (intptr_t i = 0; i < memberCount; ++i)
    if (!accepts(members[i], &ofMember, userData))
      return false;
  return true;
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartTorch torch = partTorchCreate(module);
  const char *path = partOptionText(options, "ops-file");
  PartOpList list = {&torch, .title = path ? "the op list"
                                           : "the built-in op list, which is "
                                             "inferred; ops-file= replaces it"};
  if (!path)
    partOpSetAddAll(&torch, &list.ops, partNeuropilotOps);
  PartJob job = {.backend = {sizeof(PartBackend), "neuropilot", &list, accepts,
                             acceptsUnit, partOnlyTensorsEnter,
                             .mayLeave = partOnlyTensorsLeave},
                 .decomposition = PartDecomposeOnDemand};
  bool succeeded = !path || partOpSetAddFile(&torch, &list.ops, path,
                                             mlirOperationGetLocation(module));
  if (succeeded && path)
    partOpSetWarnOfMistakes(&torch, &list.ops, module);
  succeeded = succeeded && partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partNeuropilotPass = {
    "neuropilot-partition",
    "Partition for MediaTek NeuroPilot. The built-in op list is inferred, as "
    "the vendor's is closed",
    (const PartOptionSpec[]){{"ops-file", PartOptionText, "FILE",
                              "The true op list, one op on each line"},
                             {0}},
    partSharedOptions, .run = run};
