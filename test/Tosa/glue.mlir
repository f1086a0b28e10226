// What stands around an op is lowered with it, and so is judged with it.
// RUN: part-opt %s --split-input-file --arm-partition --lower-to-tosa | FileCheck %s
// RUN: part-opt %s --split-input-file --arm-partition=tosa-spec=TOSA-1.1+FP+shape \
// RUN:   --lower-to-tosa | FileCheck %s --check-prefix=SHAPE

!t = !torch.vtensor<[2],f32>

// CHECK-LABEL: @unknown_rank(
// CHECK: tosa = "rank: the rank of a tensor is unknown"
func.func @unknown_rank(%x: !torch.vtensor) -> !t {
  %0 = torch.tensor_static_info_cast %x : !torch.vtensor to !t
  %1 = torch.aten.relu %0 : !t -> !t
  return %1 : !t
}

// CHECK-LABEL: @dynamic_size(
// CHECK: tosa = "dynamic-shape:
// SHAPE: tosa.identity %arg0 : (tensor<?xf32>) -> tensor<2xf32>
func.func @dynamic_size(%x: !torch.vtensor<[?],f32>) -> !t {
  %0 = torch.tensor_static_info_cast %x : !torch.vtensor<[?],f32> to !t
  %1 = torch.aten.relu %0 : !t -> !t
  return %1 : !t
}

// -----
!t = !torch.vtensor<[2],f32>

// CHECK-LABEL: @wrapped_number(
// CHECK: "tosa.const"() <{values = dense<2.500000e+00> : tensor<1xf32>}>
func.func @wrapped_number(%x: !t) -> !t {
  %c = torch.constant.float 2.5
  %0 = torch.prim.NumToTensor.Scalar %c : !torch.float -> !torch.vtensor<[],f64>
  %1 = torch.aten.mul.Tensor %x, %0 : !t, !torch.vtensor<[],f64> -> !t
  return %1 : !t
}

// -----
// CHECK-LABEL: @arith_constant(
// CHECK: "tosa.const"() <{values = dense<1.000000e+00> : tensor<2xf32>}>
func.func @arith_constant(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<1.0> : tensor<2xf32>
  %0 = tosa.add %x, %c : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----
!t = !torch.vtensor<[2],f32>

// CHECK-LABEL: @in_nested_module(
// CHECK: tosa.exp
module {
  module {
    func.func @in_nested_module(%x: !t) -> !t {
      %0 = torch.aten.exp %x : !t -> !t
      return %0 : !t
    }
  }
}
