// A partition that ends at a permute of dequantized values gives floats, as its
// caller expects, and one that cannot give floats leaves the dq to the host.
// RUN: part-opt %s --arm-partition --lower-to-tosa | FileCheck %s --check-prefix=MIXED
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+INT --lower-to-tosa \
// RUN:   | FileCheck %s --check-prefix=INT

// MIXED: call @tosa_0({{.*}} -> tensor<1x3x2xf32>
// MIXED-NEXT: torch_c.from_builtin_tensor {{.*}} -> !torch.vtensor<[1,3,2],f32>
// MIXED: func.func private @tosa_0({{.*}} -> tensor<1x3x2xf32>
// MIXED: tosa.matmul
// MIXED: tosa.cast {{.*}}xf32>

// INT: call @tosa_0({{.*}} -> tensor<1x2x3xi8>
// INT-NEXT: torch_c.from_builtin_tensor {{.*}} -> !torch.vtensor<[1,2,3],si8>
// INT: dequantize_per_tensor
// INT: torch.aten.permute

!qa = !torch.vtensor<[1,2,3],si8>
!qb = !torch.vtensor<[1,3,3],si8>
!a = !torch.vtensor<[1,2,3],f32>
!b = !torch.vtensor<[1,3,3],f32>
!r = !torch.vtensor<[1,3,2],f32>
func.func @main(%qa: !qa, %qb: !qb) -> !r {
  %none = torch.constant.none
  %scale = torch.constant.float 0.5
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %2 = torch.constant.int 2
  %min = torch.constant.int -128
  %max = torch.constant.int 127
  %a = torch.operator "torch.quantized_decomposed.dequantize_per_tensor"(%qa, %scale, %0, %min, %max, %1, %none) : (!qa, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none) -> !a
  %b = torch.operator "torch.quantized_decomposed.dequantize_per_tensor"(%qb, %scale, %0, %min, %max, %1, %none) : (!qb, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none) -> !b
  %c = torch.aten.bmm %a, %b : !a, !b -> !a
  %qc = torch.operator "torch.quantized_decomposed.quantize_per_tensor"(%c, %scale, %0, %min, %max, %1) : (!a, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int) -> !qa
  %d = torch.operator "torch.quantized_decomposed.dequantize_per_tensor"(%qc, %scale, %0, %min, %max, %1, %none) : (!qa, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none) -> !a
  %order = torch.prim.ListConstruct %0, %2, %1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %e = torch.aten.permute %d, %order : !a, !torch.list<int> -> !r
  %f = torch.operator "torch.custom.unknown"(%e) : (!r) -> !r
  return %f : !r
}
