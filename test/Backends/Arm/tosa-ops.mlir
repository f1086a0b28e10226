// Ops that are in the tosa dialect already go where the spec allows them.
// RUN: part-opt %s --arm-partition | FileCheck %s --check-prefix=BOTH
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+INT | FileCheck %s --check-prefix=INT

// BOTH:      func.func @main
// BOTH-NEXT:   call @tosa_0
// BOTH-NEXT:   tosa.abs {{.*}}"dynamic-shape:
// BOTH-NEXT:   math.sin {{.*}}"unsupported-op:
// BOTH:      func.func private @tosa_0(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>) -> (tensor<2x2xf32>, tensor<4xi32>)
// BOTH-NEXT:   tosa.exp
// BOTH-NEXT:   tosa.const_shape
// BOTH-NEXT:   tosa.reshape
// BOTH-NEXT:   tosa.const
// BOTH-NEXT:   tosa.add

// INT: func.func @main
// INT:   tosa.exp {{.*}}part.refused
// INT: func.func private @tosa_0(%arg0: tensor<4xi32>) -> tensor<4xi32>
func.func @main(%x: tensor<4xf32>, %n: tensor<4xi32>, %d: tensor<?xf32>)
    -> (tensor<2x2xf32>, tensor<4xi32>, tensor<?xf32>) {
  %0 = tosa.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  %shape = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.reshape %0, %shape : (tensor<4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  %one = "tosa.const"() {values = dense<1> : tensor<4xi32>} : () -> tensor<4xi32>
  %2 = tosa.add %n, %one : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %3 = tosa.abs %d : (tensor<?xf32>) -> tensor<?xf32>
  %4 = math.sin %1 : tensor<2x2xf32>
  return %4, %2, %3 : tensor<2x2xf32>, tensor<4xi32>, tensor<?xf32>
}
