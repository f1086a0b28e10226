// A model whose weights are left out is partitioned like any other. Only its
// lowering needs the values.
// RUN: part-opt %s --arm-partition="tosa-spec=TOSA-1.0+INT require-full" -o %t
// RUN: not part-opt %t --lower-to-tosa 2>&1 | FileCheck %s
// CHECK: error: cannot lower aten.linear.default: the scale of a q or dq is elided

!steps = !torch.vtensor<[2,2],si8>
!real = !torch.vtensor<[2,2],f32>
!floats = !torch.vtensor<[2],f32>
!zeros = !torch.vtensor<[2],si64>
func.func @main(%x: !steps) -> !steps {
  %none = torch.constant.none
  %0 = torch.constant.int 0
  %int8 = torch.constant.int 1
  %low = torch.constant.int -128
  %high = torch.constant.int 127
  %scale = torch.constant.float 0.5
  %weight = torch.vtensor.literal(dense_resource<weight> : tensor<2x2xsi8>) : !steps
  %scales = torch.vtensor.literal(dense_resource<scales> : tensor<2xf32>) : !floats
  %zeros = torch.vtensor.literal(dense_resource<zeros> : tensor<2xsi64>) : !zeros
  %bias = torch.vtensor.literal(dense_resource<bias> : tensor<2xf32>) : !floats
  %a = torch.quantized_decomposed.dequantize_per_tensor %x, %scale, %0, %low, %high, %int8, %none
      : !steps, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none -> !real
  %w = torch.quantized_decomposed.dequantize_per_channel %weight, %scales, %zeros, %0, %low, %high, %int8, %none
      : !steps, !floats, !zeros, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none -> !real
  %y = torch.aten.linear %a, %w, %bias : !real, !real, !floats -> !real
  %q = torch.quantized_decomposed.quantize_per_tensor %y, %scale, %0, %low, %high, %int8
      : !real, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int -> !steps
  return %q : !steps
}
