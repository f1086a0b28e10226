// RUN: part-opt %s --split-input-file --mps-partition=optimize=false | FileCheck %s

// Arguments come in order of first use, and results in order of definition.
// CHECK-LABEL: func.func @order
// CHECK-NEXT:    %[[R:.*]]:2 = call @mps_0(%arg1, %arg0)
// CHECK-NEXT:    return %[[R]]#1, %[[R]]#0, %[[R]]#1
// CHECK:       func.func private @mps_0
// CHECK-NEXT:    %[[A:.*]] = torch.aten.relu %arg0
// CHECK-NEXT:    %[[INNER:.*]] = torch.aten.mul.Tensor %arg1, %arg0
// CHECK-NEXT:    %[[B:.*]] = torch.aten.neg %[[INNER]]
// CHECK-NEXT:    return %[[A]], %[[B]]
!t = !torch.vtensor<[4],f32>
func.func @order(%x: !t, %y: !t) -> (!t, !t, !t) {
  %a = torch.aten.relu %y : !t -> !t
  %inner = torch.aten.mul.Tensor %x, %y : !t, !t -> !t
  %b = torch.aten.neg %inner : !t -> !t
  return %b, %a, %b : !t, !t, !t
}

// -----

// A mutated buffer is an argument however many ops lead to its new value, a
// weight that is added into it is not, and each result keeps its role.
// CHECK-LABEL: func.func @state
// CHECK-NEXT:    %[[OLD:.*]] = torch.copy.to_vtensor %arg1 :
// CHECK-NEXT:    %[[R:.*]]:3 = call @mps_0(%arg0, %[[OLD]])
// CHECK-NEXT:    torch.overwrite.tensor.contents %[[R]]#1 overwrites %arg1 :
// CHECK-NEXT:    return %[[R]]#0, %[[R]]#2
// CHECK:       func.func private @mps_0
// CHECK:         torch.vtensor.literal
!t = !torch.vtensor<[4],f32>
func.func @state(%x: !t, %buffer: !torch.tensor<[4],f32> {part.buffer = "state"}) -> (!t, !t) {
  %one = torch.constant.int 1
  %w = torch.vtensor.literal(dense<1.0> : tensor<4xf32>) : !t
  %old = torch.copy.to_vtensor %buffer : !t
  %u0 = torch.aten.add.Tensor %x, %old, %one : !t, !t, !torch.int -> !t
  %sum = torch.aten.add.Tensor %old, %w, %one : !t, !t, !torch.int -> !t
  %new = torch.aten.relu %sum : !t -> !t
  %u1 = torch.aten.sub.Tensor %x, %x, %one : !t, !t, !torch.int -> !t
  torch.overwrite.tensor.contents %new overwrites %buffer : !t, !torch.tensor<[4],f32>
  return %u0, %u1 : !t, !t
}

// -----

// Only tensors cross: a list is unpacked where it is made.
// CHECK-LABEL: func.func @results
// CHECK:         %[[PART:.*]] = call @mps_0(%arg0) : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[2],f32>
// CHECK-NEXT:    %[[VALUES:[a-z0-9_]*]]{{.*}} = torch.aten.sort %[[PART]]
// CHECK-NEXT:    call @mps_1(%[[VALUES]]
// CHECK:       func.func private @mps_0
// CHECK:         torch.aten.split_with_sizes
// CHECK-NEXT:    torch.prim.ListUnpack
!t = !torch.vtensor<[2],f32>
func.func @results(%x: !torch.vtensor<[4],f32>) -> !t {
  %false = torch.constant.bool false
  %zero = torch.constant.int 0
  %two = torch.constant.int 2
  %sizes = torch.prim.ListConstruct %two, %two : (!torch.int, !torch.int) -> !torch.list<int>
  %parts = torch.aten.split_with_sizes %x, %sizes, %zero : !torch.vtensor<[4],f32>, !torch.list<int>, !torch.int -> !torch.list<vtensor>
  %a, %b = torch.prim.ListUnpack %parts : !torch.list<vtensor> -> !t, !t
  %values, %indices = torch.aten.sort %b, %zero, %false : !t, !torch.int, !torch.bool -> !t, !torch.vtensor<[2],si64>
  %0 = torch.aten.relu %values : !t -> !t
  return %0 : !t
}

// -----

// A size does not cross, so the view that needs it stays. A shape binding
// follows its tensor.
// CHECK-LABEL: func.func @sizes
// CHECK:         torch.aten.size.int
// CHECK:         call @mps_0(%arg0)
// CHECK-NOT:     bind_symbolic_shape
// CHECK:         torch.aten.view {{.*}}"boundary: a !torch.int would enter the partition, and only tensors can"
// CHECK:       func.func private @mps_0
// CHECK-NEXT:    torch.aten.relu
// CHECK-NEXT:    torch.symbolic_int
// CHECK-NEXT:    torch.bind_symbolic_shape
!t = !torch.vtensor<[?],f32>
func.func @sizes(%x: !t) -> !torch.vtensor<[?,1],f32> {
  %zero = torch.constant.int 0
  %one = torch.constant.int 1
  %symbol = torch.symbolic_int "s0" {min_val = 1, max_val = 9} : !torch.int
  %size = torch.aten.size.int %x, %zero : !t, !torch.int -> !torch.int
  %0 = torch.aten.relu %x : !t -> !t
  torch.bind_symbolic_shape %0, [%symbol], affine_map<()[s0] -> (s0)> : !t
  %shape = torch.prim.ListConstruct %size, %one : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.view %0, %shape : !t, !torch.list<int> -> !torch.vtensor<[?,1],f32>
  return %1 : !torch.vtensor<[?,1],f32>
}

// -----

// One op that feeds two layers does not pull them together across the host.
// CHECK-LABEL: func.func @interleaved
// CHECK-NEXT:    call @mps_0
// CHECK-NEXT:    torch.aten.atan2
// CHECK-NEXT:    call @mps_1
// CHECK-NEXT:    return
!t = !torch.vtensor<[4,4],f32>
func.func @interleaved(%x: !t, %memory: !t) -> !t {
  %shared = torch.aten.abs %memory : !t -> !t
  %key0 = torch.aten.mm %shared, %x : !t, !t -> !t
  %u = torch.aten.atan2 %key0, %x : !t, !t -> !t
  %between = torch.aten.mm %u, %x : !t, !t -> !t
  %key1 = torch.aten.mm %shared, %between : !t, !t -> !t
  return %key1 : !t
}
