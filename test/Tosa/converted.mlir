// A model as TFLite's converters write it: an open batch, quantized types, a -1 in a
// shape, and the first steps of a softmax.
// RUN: part-opt %s --strip-quantized-types --set-sizes=arg0.0=2 \
// RUN:   "--arm-partition=target=ethos-u55-128 require-full" -o %t.mlir \
// RUN:   --export-partitions=dir=%t.dir
// RUN: FileCheck %s < %t.mlir && %python %S/Inputs/validate.py %t.dir
// CHECK:     func.func @main(%arg0: tensor<2x2x4xi8>) -> tensor<2x8xi32>
// CHECK:     values = dense<[2, 8]>
// CHECK:     tosa.reduce_max {{.*}} -> tensor<2x1xi8>
// CHECK-NOT: tosa.reduce_max {{.*}}i32>

// A flatbuffer holds the same.
// RUN: part-opt %t.mlir -o %t.tosa
// RUN: part-opt %t.tosa "--arm-partition=target=ethos-u55-128 require-full" -o %t.again.tosa
// RUN: cmp %t.tosa %t.again.tosa

// RUN: not part-opt %s --set-sizes=s0=1 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not part-opt %s --set-sizes=arg0.1=1 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: --set-sizes: the model has no size '{{.*}}'; it has arg0.0{{$}}

// One byte for each element: 2 * 2 * 4.
// RUN: part-opt %s --set-sizes=arg0.0=2 --custom-partition=ops=tosa.* \
// RUN:   "--partition-report=format=json file=-" -o /dev/null | FileCheck %s --check-prefix=BYTES
// BYTES: "input_bytes": 16,

!q = !quant.uniform<i8:f32, 0.5:1>
func.func @main(%x: tensor<?x2x4x!q>) -> tensor<?x8xi32> {
  %shape = tosa.const_shape {values = dense<[-1, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %m = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %s = "tosa.const"() {values = dense<30> : tensor<1xi8>} : () -> tensor<1xi8>
  %i = "tosa.const"() {values = dense<1> : tensor<1xi8>} : () -> tensor<1xi8>
  %o = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = tosa.reshape %x, %shape : (tensor<?x2x4x!q>, !tosa.shape<2>) -> tensor<?x8x!q>
  %1 = tosa.rescale %0, %m, %s, %i, %o {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x!q>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<?x8xi32>
  %2 = tosa.reduce_max %1 {axis = 1 : i32} : (tensor<?x8xi32>) -> tensor<?x1xi32>
  %3 = tosa.sub %1, %2 : (tensor<?x8xi32>, tensor<?x1xi32>) -> tensor<?x8xi32>
  return %3 : tensor<?x8xi32>
}
