// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+INT+FP+bf16 --lower-to-tosa -o %t
// RUN: FileCheck %s < %t
// Lowering again changes nothing.
// RUN: part-opt %t --lower-to-tosa -o %t.twice && part-opt %t -o %t.once
// RUN: diff %t.once %t.twice

!f = !torch.vtensor<[2,2],f32>
!b = !torch.vtensor<[2,2],bf16>

// An op that cannot be lowered for its dtypes is never taken for its name.
// CHECK-LABEL: func.func @mixed_product(
// CHECK: %[[X:.*]] = torch_c.to_builtin_tensor %arg0 : !torch.vtensor<[2,2],f32> -> tensor<2x2xf32>
// CHECK: %[[Y:.*]] = call @tosa_0(%[[X]]) : (tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK: %[[Z:.*]] = torch_c.from_builtin_tensor %[[Y]]
// CHECK: torch.aten.mm %[[Z]], %arg1 {part.refused = {tosa = "dtype:
// CHECK: call @tosa_1
func.func @mixed_product(%x: !f, %w: !b) -> !f {
  %0 = torch.aten.relu %x : !f -> !f
  %1 = torch.aten.mm %0, %w : !f, !b -> !f
  %2 = torch.aten.relu %1 : !f -> !f
  return %2 : !f
}

// CHECK: func.func private @tosa_0(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-SAME: part.backend = "tosa"{{.*}}"TOSA-1.0+INT+FP+bf16"{{.*}}part.tag = "tag0"
// CHECK-NEXT: tosa.clamp
// CHECK: func.func private @tosa_1(
// CHECK-NEXT: tosa.clamp
