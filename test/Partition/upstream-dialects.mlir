// RUN: part-opt %s --split-input-file --custom-partition="backend=x ops=linalg.*,arith.*" | FileCheck %s

// A store between two ops on buffers keeps them apart, though no value links them.
// CHECK-LABEL: func.func @effects
// CHECK:         call @x_0(%arg0, %arg1)
// CHECK-NEXT:    memref.store
// CHECK-NEXT:    call @x_1(%arg1, %arg0)
// CHECK:       func.func private @x_0
// CHECK-NEXT:    linalg.copy
// CHECK:       func.func private @x_1
// CHECK-NEXT:    linalg.generic
func.func @effects(%a: memref<4xf32>, %b: memref<4xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  linalg.copy ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  memref.store %v, %b[%c0] : memref<4xf32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%b : memref<4xf32>) outs(%a : memref<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum : f32
  }
  return
}

// -----

// The body of a refused loop is partitioned on its own. What it captures is an
// argument, or is copied if it is a constant.
// CHECK-LABEL: func.func @loop
// CHECK:         %[[SQUARE:.*]] = call @x_0(%arg0)
// CHECK:         scf.for {{.*}} iter_args(%[[SUM:.*]] = %arg0)
// CHECK-NEXT:      %[[NEXT:.*]] = func.call @x_1(%[[SUM]], %[[SQUARE]])
// CHECK-NEXT:      scf.yield %[[NEXT]]
// CHECK:         call @x_2
// CHECK:       func.func private @x_1
// CHECK-NEXT:    arith.addf
// CHECK-NEXT:    arith.constant 2.0
// CHECK-NEXT:    arith.mulf
func.func @loop(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %square = arith.mulf %x, %x : f32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {
    %0 = arith.addf %sum, %square : f32
    %1 = arith.mulf %0, %two : f32
    scf.yield %1 : f32
  }
  %result = arith.negf %total : f32
  return %result : f32
}

// -----

// A value that only a later block uses is a result.
// CHECK-LABEL: func.func @blocks
// CHECK-NEXT:    %[[FIRST:.*]]:2 = call @x_0(%arg0)
// CHECK-NEXT:    cf.cond_br %[[FIRST]]#1
// CHECK:         call @x_1(%[[FIRST]]#0)
func.func @blocks(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %double = arith.addi %x, %x : i32
  %positive = arith.cmpi sgt, %x, %zero : i32
  cf.cond_br %positive, ^then, ^end(%x : i32)
^then:
  %less = arith.subi %zero, %double : i32
  cf.br ^end(%less : i32)
^end(%result: i32):
  return %result : i32
}

// -----

// An op that holds a refused op is refused, and what needs its parent stays in it.
// CHECK-LABEL: func.func @mixed_body
// CHECK:         linalg.generic {{.*}}"region: it holds math.sin at
// CHECK:           linalg.index {{.*}}"region: it is valid only inside its linalg.generic"
// CHECK-NEXT:      func.call @x_0
// CHECK-NEXT:      math.sin
func.func @mixed_body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    %s = math.sin %f : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A callee is partitioned once, and new names avoid the module's own.
// CHECK-LABEL: func.func @caller
// CHECK-NEXT:    call @x_0
// CHECK-NEXT:    call @x_0
// CHECK:       func.func private @x_0
// CHECK-NEXT:    call @x_1
// CHECK-NOT:   @x_2
func.func @caller(%x: f32) -> f32 {
  %0 = call @x_0(%x) : (f32) -> f32
  %1 = call @x_0(%0) : (f32) -> f32
  return %1 : f32
}
func.func private @x_0(%x: f32) -> f32 {
  %0 = arith.negf %x : f32
  return %0 : f32
}

// -----

// A nested module keeps its partitions.
// CHECK-LABEL: module @inner
// CHECK:         call @x_0
// CHECK:         func.func private @x_0
// CHECK:       func.func @after
module @inner {
  func.func @f(%x: f32) -> f32 {
    %0 = arith.negf %x : f32
    return %0 : f32
  }
}
func.func @after() { return }
