// The ops that ExecuTorch's Arm backend took in November 2024, for TOSA 0.80.
#include "Backends/Common/Backends.h"

const char partArm2024Ops[] =
    "aten._log_softmax.default "
    "aten._native_batch_norm_legit_no_training.default aten._softmax.default "
    "aten.add.Tensor aten.avg_pool2d.default aten.bmm.default "
    "aten.cat.default aten.clone.default aten.convolution.default "
    "aten.div.Tensor aten.exp.default aten.expand.default aten.full.default "
    "aten.hardtanh.default aten.linear.default aten.log.default "
    "aten.max_pool2d_with_indices.default aten.mean.dim aten.mm.default "
    "aten.mul.Tensor aten.native_layer_norm.default aten.permute.default "
    "aten.reciprocal.default aten.relu.default aten.repeat.default "
    "aten.rsqrt.default aten.select.int aten.sigmoid.default "
    "aten.slice.Tensor aten.split_with_sizes.default aten.squeeze.dims "
    "aten.sub.Tensor aten.sum.dim_IntList aten.tanh.default "
    "aten.unsqueeze.default aten.upsample_nearest2d.vec aten.var.correction "
    "aten.view.default quantized_decomposed.dequantize_per_tensor.default "
    "quantized_decomposed.quantize_per_tensor.default";
