// RUN: part-opt %s --xnnpack-partition --print-xnnpack-graphs -o %t 2>&1 | FileCheck %s
// The module is left as it is.
// RUN: part-opt %s --xnnpack-partition -o %t.plain && cmp %t %t.plain
// RUN: part-opt %s --print-xnnpack-graphs -o /dev/null 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: part-opt %models/quantized.pt2 --xnnpack-partition --print-xnnpack-graphs -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=INT8

// The relu is fused, the weight is packed, and the factor is an argument.
// CHECK: xnnpack_0:
// CHECK-NEXT: %[[X:[0-9]+]]: f32[?,3] input 0
// CHECK-NEXT: %[[W:[0-9]+]]: f32[2,3] packed
// CHECK-NEXT: %[[C:[0-9]+]]: f32[{{.*}}2] constant 1
// CHECK-NEXT: %[[Y:[0-9]+]]: f32[?,2] = FullyConnected %[[X]] %[[W]] none clamp 0 inf
// CHECK-NEXT: %[[Z:[0-9]+]]: f32[?,2] = Mul %[[Y]] %[[C]]
// CHECK-NEXT: f32[?,2] output 2 = LeakyRelu 0.25 %[[Z]]

// NONE: There is no partition for XNNPACK.

// INT8: channel_int8[4,3,3,3] packed
// INT8: int8[1,8,8,4] scale {{0\.[0-9]+}} zero -128 = Conv

!x = !torch.vtensor<[?,3],f32>
!w = !torch.vtensor<[2,3],f32>
!c = !torch.vtensor<[2],f32>
!y = !torch.vtensor<[?,2],f32>

func.func @main(%x: !x) -> !y {
  %w = torch.vtensor.literal(dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>) : !w
  %c = torch.vtensor.literal(dense<[2.0, -3.0]> : tensor<2xf32>) : !c
  %none = torch.constant.none
  %slope = torch.constant.float 0.25
  %0 = torch.aten.linear %x, %w, %none : !x, !w, !torch.none -> !y
  %1 = torch.aten.relu %0 : !y -> !y
  %2 = torch.aten.mul.Tensor %1, %c : !y, !c -> !y
  %3 = torch.aten.leaky_relu %2, %slope : !y, !torch.float -> !y
  return %3 : !y
}
