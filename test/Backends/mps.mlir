// RUN: part-opt %s --split-input-file --mps-partition --verify-diagnostics | FileCheck %s

// Two indices of three need a Metal kernel. It stands alone, its constants are
// passed in, and the ops around it are cut in the order of the graph.
// CHECK-LABEL: func.func @metal
// CHECK-NEXT:    %[[INDEX:.*]] = torch.vtensor.literal
// CHECK-NEXT:    %[[A:.*]] = call @mps_0(%arg0)
// CHECK-NEXT:    %[[PICKED:.*]] = call @mps_1(%[[A]], %[[INDEX]])
// CHECK-NEXT:    call @mps_2(%[[PICKED]], %[[A]])
// CHECK:       func.func private @mps_0{{.*}}part.tag = "mps_0_0"
// CHECK:       func.func private @mps_1{{.*}}part.tag = "mps_0_metal_kernel_1"
// CHECK-NEXT:    torch.constant.none
// CHECK-NEXT:    torch.prim.ListConstruct
// CHECK-NEXT:    torch.aten.index.Tensor
// CHECK-NEXT:    return
// CHECK:       func.func private @mps_2{{.*}}part.tag = "mps_0_2"
!t = !torch.vtensor<[2,2,2],f32>
!r = !torch.vtensor<[2,2],f32>
!i = !torch.vtensor<[2],si64>
!list = !torch.list<optional<vtensor>>
func.func @metal(%x: !t) -> !t {
  %none = torch.constant.none
  %i = torch.vtensor.literal(dense<[1, 0]> : tensor<2xsi64>) : !i
  %a = torch.aten.relu %x : !t -> !t
  %indices = torch.prim.ListConstruct %i, %none, %i : (!i, !torch.none, !i) -> !list
  %picked = torch.aten.index.Tensor %a, %indices : !t, !list -> !r
  %b = torch.aten.mul.Tensor %picked, %a : !r, !t -> !t
  return %b : !t
}

// -----

// One index, or as many as the rank, is an ordinary op. So are these two, which
// ExecuTorch lists and never matches.
// CHECK-LABEL: func.func @graph
// CHECK-NEXT:    call @mps_0
// CHECK-NEXT:    return
!t = !torch.vtensor<[2,2],f32>
!r = !torch.vtensor<[2],f32>
!i = !torch.vtensor<[2],si64>
!list = !torch.list<optional<vtensor>>
func.func @graph(%x: !t, %i: !i) -> (!r, !torch.vtensor<[],f32>) {
  %none = torch.constant.none
  %one = torch.constant.float 1.0
  %second = torch.prim.ListConstruct %none, %i : (!torch.none, !i) -> !list
  %0 = torch.aten.index.Tensor %x, %second : !t, !list -> !t
  %both = torch.prim.ListConstruct %i, %i : (!i, !i) -> !list
  %1 = torch.aten.index.Tensor %0, %both : !t, !list -> !r
  %2 = torch.aten.clone %1, %none : !r, !torch.none -> !r
  %3 = torch.aten.scalar_tensor %one, %none, %none, %none, %none : !torch.float, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[],f32>
  return %2, %3 : !r, !torch.vtensor<[],f32>
}

// -----

// A second partition counts its own pieces, and each run starts afresh.
// CHECK-LABEL: module attributes {part.partitions = {mps_0_0 = {{[^}]*}}}, mps_1_metal_kernel_1 = {{[^}]*}}}}
!t = !torch.vtensor<[2,2,2],f32>
!r = !torch.vtensor<[2],f32>
!i = !torch.vtensor<[2],si64>
func.func @put(%x: !t, %i: !i, %v: !r) -> !t {
  %false = torch.constant.bool false
  %0 = torch.aten.relu %x : !t -> !t
  %1 = torch.aten.atan2 %0, %0 : !t, !t -> !t
  %indices = torch.prim.ListConstruct %i, %i : (!i, !i) -> !torch.list<vtensor>
  %2 = torch.aten.index_put %1, %indices, %v, %false : !t, !torch.list<vtensor>, !r, !torch.bool -> !t
  return %2 : !t
}

// -----

// CHECK-LABEL: func.func @nothing
// CHECK-NEXT:    part.refused = {mps = "unsupported-op: aten.maximum.default is not in MPS's op list"}
!t = !torch.vtensor<[2],f32>
// expected-warning @below {{nothing can be partitioned for MPS}}
module {
  func.func @nothing(%x: !t) -> !t {
    %0 = torch.aten.maximum %x, %x : !t, !t -> !t
    return %0 : !t
  }
}
