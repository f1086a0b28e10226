// RUN: part-opt %s --allow-unregistered-dialect --mlir-print-op-generic -o %t.mlir \
// RUN:   "--custom-partition=ops=stablehlo.dot_general,stablehlo.convolution,onnx.Gemm,my.add pure=my.* constants=my.weight"
// RUN: part-opt %t.mlir --allow-unregistered-dialect "--partition-report=format=json file=-" \
// RUN:   -o /dev/null | FileCheck %s
// RUN: printf 'name: npu\nops: [my.add]\npure: my.*\nconstants: [my.weight]' > %t.yaml
// RUN: part-opt %s --allow-unregistered-dialect --custom-partition=target-file=%t.yaml \
// RUN:   | FileCheck %s --check-prefix=FILE
// RUN: part-opt %s --allow-unregistered-dialect --custom-partition=ops=my.add \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN

// The weights have (8 * 6 + 3 * 3 * 2 * 5) * 4 bytes. The work is 2 * 8 * 6 + 2 * 2 * 5 * 18.
// CHECK: "constant_bytes": 552, {{.*}}"multiply_accumulates": 456,
func.func @stablehlo(%x: tensor<8x2xf32>, %image: tensor<1x4x4x2xf32>) -> (tensor<2x6xf32>, tensor<8x2xf32>, tensor<1x2x2x5xf32>) {
  %w = "stablehlo.constant"() <{value = dense<1.0> : tensor<8x6xf32>}> : () -> tensor<8x6xf32>
  %k = "stablehlo.constant"() <{value = dense<1.0> : tensor<3x3x2x5xf32>}> : () -> tensor<3x3x2x5xf32>
  %0 = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>}> : (tensor<8x2xf32>, tensor<8x6xf32>) -> tensor<2x6xf32>
  %1 = "stablehlo.sine"(%x) : (tensor<8x2xf32>) -> tensor<8x2xf32>
  %2 = "stablehlo.convolution"(%image, %k) <{dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>}> : (tensor<1x4x4x2xf32>, tensor<3x3x2x5xf32>) -> tensor<1x2x2x5xf32>
  return %0, %1, %2 : tensor<2x6xf32>, tensor<8x2xf32>, tensor<1x2x2x5xf32>
}

// As torch-mlir imports ONNX: 4 * 3 * 4 bytes, and 2 * 4 * 3.
// CHECK: "constant_bytes": 48, {{.*}}"multiply_accumulates": 24,
func.func @onnx(%x: !torch.vtensor<[2,4],f32>) -> !torch.vtensor<[2,3],f32> {
  %w = torch.operator "onnx.Constant"() {torch.onnx.value = dense<1.0> : tensor<4x3xf32>} : () -> !torch.vtensor<[4,3],f32>
  %0 = torch.operator "onnx.Gemm"(%x, %w) : (!torch.vtensor<[2,4],f32>, !torch.vtensor<[4,3],f32>) -> !torch.vtensor<[2,3],f32>
  return %0 : !torch.vtensor<[2,3],f32>
}

// CHECK:         "constant_bytes": 16,
// FILE:          func.func private @npu_0(%arg0: tensor<4xf32>)
// FILE-NEXT:       "my.weight"
// FILE-COUNT-2:    "my.add"
// UNKNOWN:       call @custom_0
// UNKNOWN-NEXT:  "my.sine"
// UNKNOWN-NEXT:  call @custom_1
func.func @own(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %w = "my.weight"() : () -> tensor<4xf32>
  %0 = "my.add"(%x, %w) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "my.sine"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "my.add"(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
