// What is done at compile time.
// RUN: part-opt %s --lower-to-tosa | FileCheck %s --implicit-check-not=tosa.transpose \
// RUN:   --implicit-check-not=tosa.mul

!x = !torch.vtensor<[1,2,3,3],f32>
!w = !torch.vtensor<[2,2,1,1],f32>
!c = !torch.vtensor<[2],f32>
!l = !torch.list<int>

// The norm's factors are 6 / sqrt(4) and 1 / sqrt(16), and its terms are
// 1 - 2 * 3 and 0 - 8 / 4. Only the input and the result are transposed.
// CHECK-LABEL: func.func @convolutions(
// CHECK: %[[X:.*]] = tosa.transpose %arg0 {perms = array<i32: 0, 2, 3, 1>}
// CHECK: %[[A:.*]] = tosa.conv2d %[[X]]
// CHECK: dense<{{.*}}[3.000000e+00, 2.500000e-01]
// CHECK: %[[SCALED:.*]] = tosa.mul %[[A]]
// CHECK: dense<{{.*}}[-5.000000e+00, -2.000000e+00]
// CHECK: %[[SHIFTED:.*]] = tosa.add %[[SCALED]]
// CHECK: %[[B:.*]] = tosa.clamp %[[SHIFTED]]
// CHECK: %[[C:.*]] = tosa.conv2d %[[B]]
// CHECK: %[[D:.*]] = tosa.add %[[X]], %[[C]]
// CHECK: tosa.transpose %[[D]] {perms = array<i32: 0, 3, 1, 2>}
func.func @convolutions(%x: !x) -> !x attributes {part.backend = "tosa"} {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %zero = torch.constant.float 0.0
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %zeros = torch.prim.ListConstruct %0, %0 : (!torch.int, !torch.int) -> !l
  %ones = torch.prim.ListConstruct %1, %1 : (!torch.int, !torch.int) -> !l
  %w = torch.vtensor.literal(dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>) : !w
  %a = torch.aten.conv2d %x, %w, %none, %ones, %zeros, %ones, %1 : !x, !w, !torch.none, !l, !l, !l, !torch.int -> !x
  %scale = torch.vtensor.literal(dense<[6.0, 1.0]> : tensor<2xf32>) : !c
  %shift = torch.vtensor.literal(dense<[1.0, 0.0]> : tensor<2xf32>) : !c
  %mean = torch.vtensor.literal(dense<[2.0, 8.0]> : tensor<2xf32>) : !c
  %variance = torch.vtensor.literal(dense<[4.0, 16.0]> : tensor<2xf32>) : !c
  %b = torch.aten.batch_norm %a, %scale, %shift, %mean, %variance, %false, %zero, %zero, %false : !x, !c, !c, !c, !c, !torch.bool, !torch.float, !torch.float, !torch.bool -> !x
  %c = torch.aten.relu %b : !x -> !x
  %d = torch.aten.conv2d %c, %w, %none, %ones, %zeros, %ones, %1 : !x, !w, !torch.none, !l, !l, !l, !torch.int -> !x
  %e = torch.aten.add.Tensor %x, %d, %1 : !x, !x, !torch.int -> !x
  return %e : !x
}

!m = !torch.vtensor<[2,2],f32>

// CHECK-LABEL: func.func @transposes_cancel(
// CHECK-NEXT: %[[Y:.*]] = tosa.exp %arg0
// CHECK-NEXT: return %[[Y]]
func.func @transposes_cancel(%x: !m) -> !m attributes {part.backend = "tosa"} {
  %0 = torch.aten.t %x : !m -> !m
  %1 = torch.aten.exp %0 : !m -> !m
  %2 = torch.aten.t %1 : !m -> !m
  return %2 : !m
}

// The resource holds 1, 2, 3, 4. It is squared and then transposed.
// CHECK-LABEL: func.func @computed_weight(
// CHECK: dense<{{.*}}1.000000e+00, 9.000000e+00], [4.000000e+00, 1.600000e+01
// CHECK: tosa.matmul
func.func @computed_weight(%x: !m) -> !m attributes {part.backend = "tosa"} {
  %none = torch.constant.none
  %w = torch.vtensor.literal(dense_resource<weight> : tensor<2x2xf32>) : !m
  %0 = torch.aten.mul.Tensor %w, %w : !m, !m -> !m
  %1 = torch.aten.linear %x, %0, %none : !m, !m, !torch.none -> !m
  return %1 : !m
}

// A weight whose bytes are absent can only be transposed at run time.
// CHECK-LABEL: func.func @elided_weight(
// CHECK: dense_resource<absent>
// CHECK: tosa.transpose
func.func @elided_weight(%x: !m) -> !m attributes {part.backend = "tosa"} {
  %none = torch.constant.none
  %w = torch.vtensor.literal(dense_resource<absent> : tensor<2x2xf32>) : !m
  %0 = torch.aten.linear %x, %w, %none : !m, !m, !torch.none -> !m
  return %0 : !m
}

// CHECK-LABEL: func.func @narrowed(
// CHECK-NOT: i64>
// CHECK: %[[Y:.*]] = tosa.argmax %arg0 {{.*}} -> tensor<2xi32>
// CHECK-NEXT: return %[[Y]]
func.func @narrowed(%x: !m) -> !torch.vtensor<[2],si32> attributes {part.backend = "tosa", part.compile_specs = [["tosa_spec", "TOSA-1.0+FP"]]} {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %1 = torch.constant.int 1
  %int32 = torch.constant.int 3
  %a = torch.aten.argmax %x, %1, %false : !m, !torch.int, !torch.bool -> !torch.vtensor<[2],si64>
  %b = torch.aten.to.dtype %a, %int32, %false, %false, %none : !torch.vtensor<[2],si64>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[2],si32>
  return %b : !torch.vtensor<[2],si32>
}

// CHECK-LABEL: func.func @with_tosa_ops(
// CHECK-NEXT: %[[A:.*]] = tosa.exp %arg0
// CHECK-NEXT: %[[B:.*]] = tosa.abs %[[A]]
// CHECK-NEXT: return %[[B]]
func.func @with_tosa_ops(%x: !m) -> tensor<2x2xf32> attributes {part.backend = "tosa"} {
  %0 = torch.aten.exp %x : !m -> !m
  %1 = torch_c.to_builtin_tensor %0 : !m -> tensor<2x2xf32>
  %2 = tosa.abs %1 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

{-# dialect_resources: {builtin: {weight: "0x040000000000803F000000400000404000008040"}} #-}
