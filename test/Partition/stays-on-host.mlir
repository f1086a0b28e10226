// What stays even though the backend takes every op.
// RUN: part-opt %s --split-input-file --allow-unregistered-dialect --custom-partition="backend=x ops=*" | FileCheck %s

// CHECK-LABEL: func.func @stack
// CHECK-NEXT:    memref.alloca() {part.refused = {x = "side-effect: its memory would end
// CHECK-NEXT:    call @x_0
func.func @stack(%v: f32) {
  %cell = memref.alloca() : memref<f32>
  memref.store %v, %cell[] : memref<f32>
  return
}

// -----

// CHECK-LABEL: func.func @assertion
// CHECK:         call @x_0({{.*}}) -> !torch.bool
// CHECK-NEXT:    torch.runtime.assert {{.*}}"side-effect: an assertion stays on the host"
func.func @assertion(%x: !torch.vtensor<[?],f32>) {
  %zero = torch.constant.int 0
  %limit = torch.constant.int 128
  %size = torch.aten.size.int %x, %zero : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %fits = torch.aten.le.int %size, %limit : !torch.int, !torch.int -> !torch.bool
  torch.runtime.assert %fits, "too long"
  return
}

// -----

// CHECK-LABEL: func.func @list_result
// CHECK:         torch.aten.split.Tensor {{.*}}"boundary: a list
!t = !torch.vtensor<[4],f32>
func.func @list_result(%x: !t) -> !torch.list<vtensor> {
  %zero = torch.constant.int 0
  %two = torch.constant.int 2
  %0 = torch.aten.split.Tensor %x, %two, %zero : !t, !torch.int, !torch.int -> !torch.list<vtensor>
  return %0 : !torch.list<vtensor>
}

// -----

// A list that is appended to is state, so it is not rebuilt inside a partition.
// CHECK-LABEL: func.func @mutated_list
// CHECK-NOT:     call
// CHECK:         torch.aten.cat {{.*}}"boundary: a list
!t = !torch.vtensor<[?],f32>
func.func @mutated_list(%x: !t) -> !t {
  %zero = torch.constant.int 0
  %list = torch.prim.ListConstruct %x : (!t) -> !torch.list<vtensor>
  %0 = torch.aten.append.t %list, %x : !torch.list<vtensor>, !t -> !torch.list<vtensor>
  %1 = torch.aten.cat %list, %zero : !torch.list<vtensor>, !torch.int -> !t
  return %1 : !t
}

// -----

// A call could not find its callee from inside an unknown op.
// CHECK-LABEL: func.func @unknown_region
// CHECK:         arith.negf {{.*}}"region: nothing can be outlined from this block of some.region"
func.func @unknown_region(%x: f32) {
  "some.region"() ({
    %cell = memref.alloca() : memref<f32>
    %0 = arith.negf %x : f32
    "some.yield"(%0) : (f32) -> ()
  }) : () -> ()
  return
}

// -----

// A recursive function is never taken whole, and an external one cannot be.
// CHECK-LABEL: func.func @calls
// CHECK-NEXT:    call @recursive
// CHECK-NEXT:    call @external
// CHECK-NEXT:    call @x_
// CHECK:       func.func private @whole
// CHECK-NEXT:    arith.negf %arg0 :
func.func @calls(%x: f32) -> f32 {
  %0 = call @recursive(%x) : (f32) -> f32
  %1 = call @external(%0) : (f32) -> f32
  %2 = call @whole(%1) : (f32) -> f32
  return %2 : f32
}
func.func private @recursive(%x: f32) -> f32 {
  %0 = arith.negf %x : f32
  %1 = call @recursive(%0) : (f32) -> f32
  return %1 : f32
}
func.func private @external(f32) -> f32
func.func private @whole(%x: f32) -> f32 {
  %0 = arith.negf %x : f32
  return %0 : f32
}

// -----

// CHECK-LABEL: func.func @affine
// CHECK:         affine.apply {{.*}}part.refused
// CHECK:         affine.load
func.func @affine(%m: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    %cell = memref.alloca() : memref<8xf32>
    %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
    affine.for %j = 0 to 2 {
      %other = memref.alloca() : memref<f32>
      %v = affine.load %m[%next + %j] : memref<8xf32>
    }
  }
  return
}

// -----

// CHECK-LABEL: func.func @call_in_a_region
// CHECK:         scf.execute_region
// CHECK:         region: it holds func.call {{.*}}not all of @external can be delegated
func.func @call_in_a_region(%x: f32) -> f32 {
  %0 = scf.execute_region -> f32 {
    %1 = func.call @external(%x) : (f32) -> f32
    scf.yield %1 : f32
  }
  return %0 : f32
}
func.func private @external(f32) -> f32

// -----

// CHECK-LABEL: func.func @state_in_a_region
// CHECK:         torch.prim.If
// CHECK:         region: it holds {{.*}}it touches mutable state
!t = !torch.vtensor<[1],f32>
func.func @state_in_a_region(%if: !torch.bool, %x: !t, %state: !torch.tensor<[1],f32>) {
  torch.prim.If %if -> () {
    torch.overwrite.tensor.contents %x overwrites %state : !t, !torch.tensor<[1],f32>
    torch.prim.If.yield
  } else {
    torch.prim.If.yield
  }
  return
}

// -----

// CHECK-LABEL: func.func private @shared
// CHECK:         arith.negf {{.*}}region: a partition calls @shared too, so it stays whole
func.func private @shared(%x: f32) -> f32 {
  %cell = memref.alloca() : memref<f32>
  %0 = arith.negf %x : f32
  return %0 : f32
}
func.func private @earlier(%x: f32) -> f32 attributes {part.backend = "y"} {
  %0 = call @shared(%x) : (f32) -> f32
  return %0 : f32
}
func.func @host_and_partition_share_a_callee(%x: f32) -> f32 {
  %0 = call @earlier(%x) : (f32) -> f32
  %1 = call @shared(%0) : (f32) -> f32
  return %1 : f32
}
