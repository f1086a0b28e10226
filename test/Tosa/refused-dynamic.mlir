// Even with the shape extension, some lowerings need static sizes.
// RUN: part-opt %s --arm-partition='optimize=false decompose=none tosa-spec=TOSA-1.1+INT+FP+shape+int64' \
// RUN:   --lower-to-tosa | FileCheck %s

// CHECK-LABEL: @two_sizes(
// CHECK: tosa = "dynamic-shape: it needs a reshape with 2 dynamic sizes, and TOSA infers at most 1"
func.func @two_sizes(%x: !torch.vtensor<[?,4,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %r = torch.aten.flatten.using_ints %x, %int1, %int2 : !torch.vtensor<[?,4,?],f32>, !torch.int, !torch.int -> !torch.vtensor<[?,?],f32>
  return %r : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @mean(
// CHECK: tosa = "dynamic-shape: it divides by the size of dim 0, which is dynamic"
func.func @mean(%x: !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[1,4],f32> {
  %int0 = torch.constant.int 0
  %list1 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %true = torch.constant.bool true
  %none = torch.constant.none
  %r = torch.aten.mean.dim %x, %list1, %true, %none : !torch.vtensor<[?,4],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[1,4],f32>
  return %r : !torch.vtensor<[1,4],f32>
}

// CHECK-LABEL: @height(
// CHECK: tosa = "dynamic-shape: only the batch size may be dynamic"
func.func @height(%x: !torch.vtensor<[1,1,?,4],f32>, %y: !torch.vtensor<[1,1,1,1],f32>) -> !torch.vtensor<[1,1,?,4],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list4, %int1 : !torch.vtensor<[1,1,?,4],f32>, !torch.vtensor<[1,1,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,?,4],f32>
  return %r : !torch.vtensor<[1,1,?,4],f32>
}

// CHECK-LABEL: @constant(
// CHECK: tosa = "dynamic-shape: it needs a constant of dynamic size"
func.func @constant(%x: !torch.vtensor<[?],si32>) -> !torch.vtensor<[?],i1> {
  %r = torch.aten.isnan %x : !torch.vtensor<[?],si32> -> !torch.vtensor<[?],i1>
  return %r : !torch.vtensor<[?],i1>
}

// CHECK-LABEL: @tile(
// CHECK: tosa = "dynamic-shape: it needs static sizes, and has [-1,1]"
func.func @tile(%x: !torch.vtensor<[?,1],f32>) -> !torch.vtensor<[?,4],f32> {
  %int-1 = torch.constant.int -1
  %int4 = torch.constant.int 4
  %list2 = torch.prim.ListConstruct %int-1, %int4 : (!torch.int, !torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.expand %x, %list2, %false : !torch.vtensor<[?,1],f32>, !torch.list<int>, !torch.bool -> !torch.vtensor<[?,4],f32>
  return %r : !torch.vtensor<[?,4],f32>
}

// CHECK-LABEL: @pool_indices(
// CHECK: tosa = "argument: result 1 is used, and TOSA does not compute it"
func.func @pool_indices(%x: !torch.vtensor<[1,2,8,8],f32>) -> (!torch.vtensor<[1,2,4,4],f32>, !torch.vtensor<[1,2,4,4],si64>) {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list5 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r:2 = torch.aten.max_pool2d_with_indices %x, %list1, %list1, %list3, %list5, %false : !torch.vtensor<[1,2,8,8],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,4,4],f32>, !torch.vtensor<[1,2,4,4],si64>
  return %r#0, %r#1 : !torch.vtensor<[1,2,4,4],f32>, !torch.vtensor<[1,2,4,4],si64>
}
