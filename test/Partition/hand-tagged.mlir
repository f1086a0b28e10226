// RUN: split-file %s %t

// RUN: part-opt %t/good.mlir --outline-partitions | FileCheck %s --check-prefix=ARGUMENT --implicit-check-not='{part.tag'
// ARGUMENT:      %[[W:.*]] = arith.constant dense<1.0
// ARGUMENT-NEXT: %[[A:.*]] = call @npu_0(%arg0, %[[W]])
// ARGUMENT-NEXT: math.sin %[[W]]
// ARGUMENT-NEXT: call @npu_1
// ARGUMENT:      func.func private @npu_0{{.*}}{part.backend = "npu", part.compile_specs = {{\[\[}}"k", "v"]], part.tag = "first"}

// RUN: part-opt %t/good.mlir --tag-constant-data | FileCheck %s --check-prefix=TAGGED
// TAGGED-DAG: %[[HOST:.*]] = arith.constant dense<1.0
// TAGGED-DAG: %[[FIRST:.*]] = arith.constant {part.tag = "first"}
// TAGGED-DAG: %[[SECOND:.*]] = arith.constant {part.tag = "second"}
// TAGGED:     arith.addf %arg0, %[[FIRST]]
// TAGGED:     math.sin %[[HOST]]
// TAGGED:     arith.mulf %{{.*}}, %[[SECOND]]

// RUN: part-opt %t/good.mlir --tag-constant-data --outline-partitions | FileCheck %s --check-prefix=INSIDE
// INSIDE:      func.func private @npu_0(%arg0: tensor<4xf32>) ->
// INSIDE-NEXT:   arith.constant dense<1.0

// RUN: part-opt %t/bad.mlir --split-input-file --outline-partitions --verify-diagnostics
// RUN: not part-opt %t/cycle.mlir --outline-partitions 2>&1 | FileCheck %s --check-prefix=CYCLE --implicit-check-not=error
// RUN: not part-opt %t/cycle.mlir --mps-partition 2>&1 | FileCheck %s --check-prefix=CYCLE --implicit-check-not=error
// RUN: not part-opt %t/cycle.mlir --partition-report 2>&1 | FileCheck %s --check-prefix=CYCLE --implicit-check-not=error
// CYCLE: error: node 'a': the ops tagged 't' form a cycle with the rest: arith.negf at a (t) -> math.sin at u (host) -> arith.negf at c (t)

//--- good.mlir
module attributes {part.partitions = {first = {backend = "npu", compile_specs = [["k", "v"]]},
                                      second = {backend = "npu"}, unused = {backend = "npu"}}} {
  func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
    %w = arith.constant dense<1.0> : tensor<4xf32>
    %0 = arith.addf %x, %w {part.tag = "first"} : tensor<4xf32>
    %1 = math.sin %w : tensor<4xf32>
    %2 = arith.mulf %0, %w {part.tag = "second"} : tensor<4xf32>
    return %1, %2 : tensor<4xf32>, tensor<4xf32>
  }
}

//--- cycle.mlir
module attributes {part.partitions = {t = {backend = "npu"}}} {
  func.func @main(%x: f32) -> f32 {
    %a = arith.negf %x {part.tag = "t"} : f32 loc("a")
    %u = math.sin %a : f32 loc("u")
    %c = arith.negf %u {part.tag = "t"} : f32 loc("c")
    return %c : f32
  }
}

//--- bad.mlir
module attributes {part.partitions = {s = {backend = "npu"}, t = {backend = "npu"}}} {
  func.func @two_tags_need_each_other(%x: f32) -> (f32, f32) {
    // expected-error @below {{form a cycle with the rest}}
    %a = arith.negf %x {part.tag = "s"} : f32
    %b = math.sin %x {part.tag = "t"} : f32
    %c = arith.negf %b {part.tag = "s"} : f32
    %d = math.sin %a {part.tag = "t"} : f32
    return %c, %d : f32, f32
  }
}

// -----

module attributes {part.partitions = {t = {backend = "npu"}}} {
  func.func @cycle_through_effects(%m: memref<f32>, %x: f32) {
    // expected-error @below {{form a cycle with the rest}}
    memref.store %x, %m[] {part.tag = "t"} : memref<f32>
    %0 = memref.load %m[] : memref<f32>
    memref.store %x, %m[] {part.tag = "t"} : memref<f32>
    return
  }
}

// -----

module attributes {part.partitions = {t = {backend = "npu"}}} {
  func.func @two_blocks(%x: f32) -> f32 {
    %0 = arith.negf %x {part.tag = "t"} : f32
    cf.br ^next
  ^next:
    // expected-error @below {{the ops tagged 't' must be in one block}}
    %1 = arith.negf %0 {part.tag = "t"} : f32
    return %1 : f32
  }
}

// -----

func.func @no_entry(%x: f32) -> f32 {
  // expected-error @below {{the tag 't' has no entry in the module's part.partitions}}
  %0 = arith.negf %x {part.tag = "t"} : f32
  return %0 : f32
}

// -----

func.func @not_a_string(%x: f32) -> f32 {
  // expected-error @below {{part.tag must be a string}}
  %0 = arith.negf %x {part.tag = 1} : f32
  return %0 : f32
}

// -----

module attributes {part.partitions = {t = {backend = "npu"}}} {
  func.func @terminator() {
    // expected-error @below {{a terminator cannot be in a partition}}
    return {part.tag = "t"}
  }
}

// -----

// expected-error @below {{the entry for 't' in part.partitions must look like}}
module attributes {part.partitions = {t = {backend = "npu", compile_specs = ["k"]}}} {}

// -----

// expected-error @below {{part.partitions must be a dictionary}}
module attributes {part.partitions = 1} {}
