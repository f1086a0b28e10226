// `optimize` merges a batch norm into a transposed convolution, whose output
// channels lie along the second dimension of each group's weights.
// RUN: part-opt %s --custom-partition='ops=aten.conv_transpose1d.default optimize' \
// RUN:   | FileCheck %s --implicit-check-not=torch.aten.batch_norm

!x = !torch.vtensor<[1,4,3],f16>
!w = !torch.vtensor<[4,2,1],f16>
!c = !torch.vtensor<[4],f16>
!l = !torch.list<int>

// The factors are 2, 3, 4 and 5 over sqrt(4), and the terms are -2 times those.
// CHECK-DAG: dense<{{\[\[\[}}1.000000e+00], [1.500000e+00]], {{\[\[}}1.000000e+00], [1.500000e+00]], {{\[\[}}2.000000e+00], [2.500000e+00]], {{\[\[}}2.000000e+00], [2.500000e+00]]]> : tensor<4x2x1xf16>
// CHECK-DAG: dense<[-2.000000e+00, -3.000000e+00, -4.000000e+00, -5.000000e+00]> : tensor<4xf16>
func.func @main(%x: !x) -> !x {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %zero = torch.constant.float 0.0
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %2 = torch.constant.int 2
  %zeros = torch.prim.ListConstruct %0 : (!torch.int) -> !l
  %ones = torch.prim.ListConstruct %1 : (!torch.int) -> !l
  %w = torch.vtensor.literal(dense<1.0> : tensor<4x2x1xf16>) : !w
  %a = torch.aten.conv_transpose1d %x, %w, %none, %ones, %zeros, %zeros, %2, %ones : !x, !w, !torch.none, !l, !l, !l, !torch.int, !l -> !x
  %scale = torch.vtensor.literal(dense<[2.0, 3.0, 4.0, 5.0]> : tensor<4xf16>) : !c
  %mean = torch.vtensor.literal(dense<2.0> : tensor<4xf16>) : !c
  %variance = torch.vtensor.literal(dense<4.0> : tensor<4xf16>) : !c
  %b = torch.aten.batch_norm %a, %scale, %none, %mean, %variance, %false, %zero, %zero, %false : !x, !c, !torch.none, !c, !c, !torch.bool, !torch.float, !torch.float, !torch.bool -> !x
  return %b : !x
}
