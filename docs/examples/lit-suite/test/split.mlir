// RUN: part-opt %s --arm-partition | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT:    call @tosa_0
// CHECK-NEXT:    torch.aten.atan2 {{.*}}part.refused = {tosa = "unsupported-op:
// CHECK-NEXT:    call @tosa_1
!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t) -> !t {
  %0 = torch.aten.relu %x : !t -> !t
  %1 = torch.aten.atan2 %0, %x : !t, !t -> !t
  %2 = torch.aten.tanh %1 : !t -> !t
  return %2 : !t
}
