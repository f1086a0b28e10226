// TOSA as converters write it is taken only if it validates and can be written.
// RUN: part-opt %s --split-input-file --arm-partition=remarks --verify-diagnostics -o /dev/null

!q = tensor<4x!quant.uniform<i8:f32, 0.5:1>>
func.func @main(%x: !q) -> !q {
  // expected-remark @below {{dtype: it has a quantized type}}
  %0 = tosa.clamp %x {min_val = 0 : i8, max_val = 100 : i8} : (!q) -> !q
  return %0 : !q
}

// -----
func.func @main(%x: tensor<8xi32>, %zero: tensor<1xi8>) -> (tensor<8xi8>, tensor<8xi8>, tensor<8xi8>) {
  %m = "tosa.const"() {values = dense<1518500250> : tensor<1xi32>} : () -> tensor<1xi32>
  %s = "tosa.const"() {values = dense<36> : tensor<1xi8>} : () -> tensor<1xi8>
  %i = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %o = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  // expected-remark @below {{add +doubleround to tosa-spec}}
  %0 = tosa.rescale %x, %m, %s, %i, %o {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<8xi8>
  // expected-remark @below {{add +inexactround to tosa-spec}}
  %1 = tosa.rescale %x, %m, %s, %i, %o {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = INEXACT_ROUND, scale32 = true} : (tensor<8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<8xi8>
  // expected-remark @below {{expected compile time resolvable constant}}
  %2 = tosa.rescale %x, %m, %s, %i, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<8xi8>
  return %0, %1, %2 : tensor<8xi8>, tensor<8xi8>, tensor<8xi8>
}

// -----
// The module's own target is the default spec.
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_int], extensions = [doubleround, variable]>} {
  tosa.variable @v = dense<0> : tensor<8xi32>
  func.func @main(%f: tensor<4xf32>) -> (tensor<8xi8>, tensor<4xf32>) {
    %m = "tosa.const"() {values = dense<1518500250> : tensor<1xi32>} : () -> tensor<1xi32>
    %s = "tosa.const"() {values = dense<36> : tensor<1xi8>} : () -> tensor<1xi8>
    %i = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
    %o = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
    // expected-remark @below {{side-effect: it touches a variable}}
    %x = tosa.variable_read @v : tensor<8xi32>
    // expected-remark @below {{goes to tosa}}
    %0 = tosa.rescale %x, %m, %s, %i, %o {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<8xi8>
    // expected-remark @below {{which TOSA-1.0+INT+var+doubleround+8k lacks}}
    %1 = tosa.exp %f : (tensor<4xf32>) -> tensor<4xf32>
    return %0, %1 : tensor<8xi8>, tensor<4xf32>
  }
}

// -----
func.func @main(%x: tensor<4xi8>, %d: tensor<4xf64>) -> (tensor<4xi8>, tensor<4xf64>) {
  // expected-remark @below {{unsupported-op: a .tosa file cannot hold tosa.custom}}
  %0 = tosa.custom %x {domain_name = "a", implementation_attrs = "", operator_name = "b"} : (tensor<4xi8>) -> tensor<4xi8>
  // expected-remark @below {{dtype: a .tosa file cannot hold f64}}
  %1 = tosa.abs %d : (tensor<4xf64>) -> tensor<4xf64>
  return %0, %1 : tensor<4xi8>, tensor<4xf64>
}

// -----
func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %w = "tosa.const"() {values = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>} : () -> tensor<4xf32>
  %s = tosa.const_shape {values = dense<[1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{no-compute}}
  %0 = tosa.reshape %w, %s : (tensor<4xf32>, !tosa.shape<2>) -> tensor<1x4xf32>
  // expected-remark @below {{--set-sizes fixes those of the inputs}}
  %1 = tosa.add %x, %0 : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}
