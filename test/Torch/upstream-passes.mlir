// Upstream's passes know which torch ops have effects and which end a region.
// RUN: part-opt %s --inline --cse --canonicalize | FileCheck %s
!t = !torch.vtensor<[2],f32>

func.func private @helper(%x: !t) -> !t {
  %y = torch.aten.relu %x : !t -> !t
  return %y : !t
}

// CHECK-LABEL: @pure_ops_merge_and_die(
// CHECK-NEXT: %[[Y:.*]] = torch.aten.relu %arg0
// CHECK-NEXT: return %[[Y]], %[[Y]]
func.func @pure_ops_merge_and_die(%x: !t) -> (!t, !t) {
  %dead = torch.aten.tanh %x : !t -> !t
  %a = call @helper(%x) : (!t) -> !t
  %b = torch.aten.relu %x : !t -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: @effects_stay(
// CHECK-COUNT-2: torch.aten.bernoulli
// CHECK-NEXT: torch.operator "torch.mine.log"
// CHECK-NEXT: torch.copy.to_vtensor
// CHECK-NEXT: torch.overwrite.tensor.contents
// CHECK-NEXT: torch.copy.to_vtensor
func.func @effects_stay(%x: !t, %state: !torch.tensor<[2],f32>, %none: !torch.none) -> (!t, !t) {
  %a = torch.aten.bernoulli %x, %none : !t, !torch.none -> !t
  %b = torch.aten.bernoulli %x, %none : !t, !torch.none -> !t
  %c = torch.operator "torch.mine.log"(%x) : (!t) -> !t
  %old = torch.copy.to_vtensor %state : !t
  torch.overwrite.tensor.contents %a overwrites %state : !t, !torch.tensor<[2],f32>
  %new = torch.copy.to_vtensor %state : !t
  return %old, %new : !t, !t
}

// CHECK-LABEL: @yields_stay(
// CHECK-COUNT-2: torch.prim.If.yield
func.func @yields_stay(%test: !torch.bool, %x: !t, %y: !t) -> !t {
  %z = torch.prim.If %test -> (!t) {
    torch.prim.If.yield %x : !t
  } else {
    torch.prim.If.yield %y : !t
  }
  return %z : !t
}
