// RUN: rm -rf %t.dir
// RUN: part-opt %s --arm-partition='require-full tosa-spec=TOSA-1.0+INT+FP+cf+8k' \
// RUN:   --lower-to-tosa --export-partitions=dir=%t.dir -o %t
// RUN: FileCheck %s --implicit-check-not=@step --implicit-check-not=torch.prim < %t
// RUN: %python %S/Inputs/validate.py %t.dir
// RUN: part-run %t | FileCheck %s --check-prefix=RESULT
// RUN: part-opt %s --arm-partition | FileCheck %s --check-prefix=WITHOUT

// WITHOUT: unsupported-op: higher_order.while_loop needs the cf extension, which TOSA-1.0+INT+FP lacks

!t = !torch.vtensor<[],f32>
!b = !torch.vtensor<[],i1>

// Doubles below 10, and adds `by` from there on.
func.func private @step(%x: !t, %by: !t) -> !t {
  %1 = torch.constant.int 1
  %10 = torch.constant.int 10
  %small = torch.aten.lt.Scalar %x, %10 : !t, !torch.int -> !b
  %is = torch.aten.Bool.Tensor %small : !b -> !torch.bool
  %y = torch.prim.If %is -> (!t) {
    %double = torch.aten.add.Tensor %x, %x, %1 : !t, !t, !torch.int -> !t
    torch.prim.If.yield %double : !t
  } else {
    %sum = torch.aten.add.Tensor %x, %by, %1 : !t, !t, !torch.int -> !t
    torch.prim.If.yield %sum : !t
  }
  return %y : !t
}

// 3, 6, 12, 15, 18, 21, and then two counted trips.
// RESULT: 21
// RESULT: 27
// CHECK-LABEL: func.func private @tosa_0(
// CHECK: tosa.while_loop
// CHECK: tosa.cond_if
// CHECK: tosa.while_loop
// CHECK: tosa.cond_if
// CHECK: tosa.logical_and
func.func @main() -> (!t, !t) {
  %forever = torch.constant.int 9223372036854775807
  %2 = torch.constant.int 2
  %20 = torch.constant.int 20
  %true = torch.constant.bool true
  %three = torch.vtensor.literal(dense<3.0> : tensor<f32>) : !t
  %by = torch.aten.relu %three : !t -> !t
  %first = torch.prim.Loop %forever, %true, init(%three) {
  ^bb0(%i: !torch.int, %x: !t):
    %y = func.call @step(%x, %by) : (!t, !t) -> !t
    %below = torch.aten.lt.Scalar %y, %20 : !t, !torch.int -> !b
    %again = torch.aten.Bool.Tensor %below : !b -> !torch.bool
    torch.prim.Loop.condition %again, iter(%y : !t)
  } : (!torch.int, !torch.bool, !t) -> !t
  %second = torch.prim.Loop %2, %true, init(%first) {
  ^bb0(%i: !torch.int, %x: !t):
    %y = func.call @step(%x, %by) : (!t, !t) -> !t
    torch.prim.Loop.condition %true, iter(%y : !t)
  } : (!torch.int, !torch.bool, !t) -> !t
  return %first, %second : !t, !t
}
