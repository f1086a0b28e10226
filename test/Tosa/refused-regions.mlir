// Regions that are refused for what they hold or carry.
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+INT+FP+cf --lower-to-tosa | FileCheck %s

!t = !torch.vtensor<[2],f32>
!b = !torch.vtensor<[],i1>

// CHECK-LABEL: @carries_text(
// CHECK: argument: an operand of type !torch.str is neither a tensor nor a constant
func.func @carries_text(%x: !t, %name: !torch.str) -> !torch.str {
  %2 = torch.constant.int 2
  %true = torch.constant.bool true
  %r = torch.prim.Loop %2, %true, init(%name) {
  ^bb0(%i: !torch.int, %carried: !torch.str):
    torch.prim.Loop.condition %true, iter(%carried : !torch.str)
  } : (!torch.int, !torch.bool, !torch.str) -> !torch.str
  return %r : !torch.str
}

// CHECK-LABEL: @holds_an_unknown_op(
// CHECK: torch.aten.lgamma
// CHECK: region: its body holds aten.lgamma.default
func.func @holds_an_unknown_op(%x: !t, %flag: !b) -> !t {
  %is = torch.aten.Bool.Tensor %flag : !b -> !torch.bool
  %r = torch.prim.If %is -> (!t) {
    %y = torch.operator "torch.aten.lgamma"(%x) : (!t) -> !t
    torch.prim.If.yield %y : !t
  } else {
    torch.prim.If.yield %x : !t
  }
  return %r : !t
}

// CHECK-LABEL: @yields_a_list(
// CHECK: region: its body holds prim.If.yield: an operand of type !torch.list<vtensor> is neither
func.func @yields_a_list(%x: !t, %flag: !b) -> !torch.list<vtensor> {
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %is = torch.aten.Bool.Tensor %flag : !b -> !torch.bool
  %r = torch.prim.If %is -> (!torch.list<vtensor>) {
    %y = torch.aten.split.Tensor %x, %1, %0 : !t, !torch.int, !torch.int -> !torch.list<vtensor>
    torch.prim.If.yield %y : !torch.list<vtensor>
  } else {
    %y = torch.aten.split.Tensor %x, %1, %0 : !t, !torch.int, !torch.int -> !torch.list<vtensor>
    torch.prim.If.yield %y : !torch.list<vtensor>
  }
  return %r : !torch.list<vtensor>
}
