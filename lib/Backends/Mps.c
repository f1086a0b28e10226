// Apple's Metal Performance Shaders, which go by the names of ops alone.
#include "Backends/Backends.h"
#include "Backends/OpList.h"
#include "Backends/Options.h"

const char partMpsOps[] =
    "aten._log_softmax.default "
    "aten._native_batch_norm_legit_no_training.default aten._softmax.default "
    "aten._to_copy.default aten.abs.default aten.acos.default "
    "aten.acosh.default aten.add.Scalar aten.add.Tensor aten.addmm.default "
    "aten.arange.start_step aten.asin.default aten.asinh.default "
    "aten.atan.default aten.atanh.default aten.avg_pool2d.default "
    "aten.bitwise_and.Scalar aten.bitwise_and.Tensor aten.bitwise_not.default "
    "aten.bitwise_or.Scalar aten.bitwise_or.Tensor aten.bitwise_xor.Scalar "
    "aten.bitwise_xor.Tensor aten.bmm.default aten.cat.default "
    "aten.ceil.default aten.clamp.default aten.clone.default "
    "aten.constant_pad_nd.default aten.convolution.default aten.cos.default "
    "aten.cosh.default aten.div.Tensor aten.div.Tensor_mode "
    "aten.embedding.default aten.empty.memory_format aten.eq.Scalar "
    "aten.eq.Tensor aten.erf.default aten.exp.default aten.exp2.default "
    "aten.expand.default aten.floor.default aten.floor_divide.default "
    "aten.fmod.Scalar aten.fmod.Tensor aten.full.default "
    "aten.full_like.default aten.ge.Scalar aten.ge.Tensor aten.gelu.default "
    "aten.gt.Scalar aten.gt.Tensor aten.hardtanh.default aten.index.Tensor "
    "aten.index_put.default aten.index_select.default aten.isinf.default "
    "aten.isnan.default aten.le.Scalar aten.le.Tensor aten.leaky_relu.default "
    "aten.log.default aten.log10.default aten.log2.default "
    "aten.logical_not.default aten.lt.Scalar aten.lt.Tensor "
    "aten.max_pool2d_with_indices.default aten.mean.dim aten.minimum.default "
    "aten.mm.default aten.mul.Scalar aten.mul.Tensor "
    "aten.native_layer_norm.default aten.ne.Scalar aten.ne.Tensor "
    "aten.neg.default aten.permute.default aten.pixel_shuffle.default "
    "aten.pow.Tensor_Scalar aten.pow.Tensor_Tensor aten.reciprocal.default "
    "aten.relu.default aten.remainder.Scalar aten.remainder.Tensor "
    "aten.round.default aten.rsqrt.default aten.scalar_tensor.default "
    "aten.select.int aten.sigmoid.default aten.sign.default aten.sin.default "
    "aten.sinh.default aten.slice.Tensor aten.slice_scatter.default "
    "aten.split_with_sizes.default aten.sqrt.default aten.squeeze.dims "
    "aten.sub.Scalar aten.sub.Tensor aten.tan.default aten.tanh.default "
    "aten.unsqueeze.default aten.view.default aten.where.self "
    "quantized_decomposed.choose_qparams_per_token_asymmetric.default "
    "quantized_decomposed.dequantize_per_channel_group.default "
    "quantized_decomposed.dequantize_per_token.default "
    "quantized_decomposed.quantize_per_token.default";

// An MPS graph indexes one dimension or all of them; the rest takes a kernel.
static bool needsMetalKernel(MlirOperation op, void *userData) {
  PartTorch *torch = ((PartOpList *)userData)->torch;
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
  PartOpList list = {&torch, .title = "MPS's op list"};
  partOpSetAddAll(&torch, &list.ops, partMpsOps);
  PartJob job = {.backend = {sizeof(PartBackend), "mps", &list, partListAccepts,
                             .mayEnter = partOnlyTensorsEnter,
                             .mayLeave = partOnlyTensorsLeave,
                             .standsAlone = needsMetalKernel},
                 .decomposition = PartDecomposeOnDemand,
                 .aloneLabel = "metal_kernel"};
  size_t count = 0;
  bool succeeded = partRunBackend(&torch, module, options, job, &count);
  if (succeeded && !count)
    partWarning(mlirOperationGetLocation(module),
                "nothing can be partitioned for MPS");
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partMpsPass = {
    "mps-partition", "Partition for Apple's Metal Performance Shaders",
    .sharedOptions = partSharedOptions, .run = run};
