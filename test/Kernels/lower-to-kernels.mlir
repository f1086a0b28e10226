// RUN: part-opt %s --lower-to-kernels | FileCheck %s
// A program is the same whether or not the pass ran before it was written.
// RUN: part-opt %models/transformer.pt2 -o %t.pte
// RUN: part-opt %models/transformer.pt2 --lower-to-kernels -o %t.lowered.pte
// RUN: cmp %t.pte %t.lowered.pte
// RUN: part-opt %models/dynamic.pt2 --xnnpack-partition -o %t.pte
// RUN: part-opt %models/dynamic.pt2 --xnnpack-partition --lower-to-kernels -o %t.lowered.pte
// RUN: cmp %t.pte %t.lowered.pte

!t = !torch.vtensor<[2,3],f32>
!h = !torch.vtensor<[2,3],f16>

// CHECK-LABEL: func.func @composite(
// CHECK: torch.aten.sigmoid {{.*}}part.kernel = "aten::sigmoid.out"
// CHECK-NEXT: torch.aten.mul.Tensor {{.*}}part.kernel = "aten::mul.out"
// CHECK-NEXT: return
func.func @composite(%x: !t) -> !t {
  %y = call @helper(%x) : (!t) -> !t
  return %y : !t
}

// CHECK-LABEL: func.func private @helper(
// CHECK-NEXT: torch.aten.silu
func.func private @helper(%x: !t) -> !t {
  %y = torch.aten.silu %x : !t -> !t
  return %y : !t
}

// A sum of f16 would stall in the kernel, so it is made in f32.
// CHECK-LABEL: func.func @recast(
// CHECK: part.kernel = "aten::_to_copy.out"{{.*}} -> !torch.vtensor<[2,3],f32>
// CHECK: part.kernel = "aten::cumsum.out"
// CHECK: part.kernel = "aten::_to_copy.out"{{.*}} -> !torch.vtensor<[2,3],f16>
func.func @recast(%x: !h) -> !h {
  %dim = torch.constant.int 1
  %none = torch.constant.none
  %y = torch.aten.cumsum %x, %dim, %none : !h, !torch.int, !torch.none -> !h
  return %y : !h
}

// CHECK-LABEL: func.func @without_a_kernel(
// CHECK-NEXT: torch.aten.lgamma
// CHECK-NOT: part.kernel
// CHECK-LABEL: func.func private @partition(
// CHECK-NEXT: torch.aten.silu %arg0 :
func.func @without_a_kernel(%x: !t) -> !t {
  %y = torch.operator "torch.aten.lgamma"(%x) : (!t) -> !t
  %z = call @partition(%y) : (!t) -> !t
  return %z : !t
}

func.func private @partition(%x: !t) -> !t attributes {part.backend = "mine"} {
  %y = torch.aten.silu %x : !t -> !t
  return %y : !t
}
