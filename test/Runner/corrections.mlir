// Where upstream's lowering to linalg departs from the specification.
// RUN: part-run %s | FileCheck %s

// Doubling [0, 8] samples at -1/4, 1/4, 3/4 and 5/4, and scales by 2 * 4.
// CHECK: output_0: int32[1,1,4,1] = 0 16 48 64
// CHECK: output_1: f32[1] = -inf
func.func @main() -> (tensor<1x1x4x1xi32>, tensor<1xf32>) {
  %x = "tosa.const"() {values = dense<[[[[0], [8]]]]> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
  %scale = tosa.const_shape {values = dense<[2, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %resized = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  %low = "tosa.const"() {values = dense<0xFF800000> : tensor<2xf32>} : () -> tensor<2xf32>
  %largest = tosa.reduce_max %low {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
  return %resized, %largest : tensor<1x1x4x1xi32>, tensor<1xf32>
}
