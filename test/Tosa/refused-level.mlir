// The limits of TOSA's level 8k, which hold for the ops that a lowering needs.
// RUN: part-opt %s --arm-partition='optimize=false decompose=none tosa-spec=TOSA-1.0+FP+8k' \
// RUN:   --lower-to-tosa | FileCheck %s

// CHECK-LABEL: @kernel(
// CHECK: tosa = "hardware-limit: the kernel size is 8193, and TOSA's level 8k allows at most 8192"
func.func @kernel(%x: !torch.vtensor<[1,1,1,8193],f32>) -> !torch.vtensor<[1,1,1,1],f32> {
  %int1 = torch.constant.int 1
  %int8193 = torch.constant.int 8193
  %list2 = torch.prim.ListConstruct %int1, %int8193 : (!torch.int, !torch.int) -> !torch.list<int>
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list5 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %true = torch.constant.bool true
  %none = torch.constant.none
  %r = torch.aten.avg_pool2d %x, %list2, %list3, %list5, %false, %true, %none : !torch.vtensor<[1,1,1,8193],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[1,1,1,1],f32>
  return %r : !torch.vtensor<[1,1,1,1],f32>
}

// CHECK-LABEL: @dilated_kernel(
// CHECK: tosa = "hardware-limit: the dilated kernel size is 8194, and TOSA's level 8k allows at most 8192"
func.func @dilated_kernel(%x: !torch.vtensor<[1,1,1,4098],f32>, %y: !torch.vtensor<[1,1,1,2],f32>) -> !torch.vtensor<[1,1,1,1],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int4097 = torch.constant.int 4097
  %list6 = torch.prim.ListConstruct %int1, %int4097 : (!torch.int, !torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list6, %false, %list4, %int1 : !torch.vtensor<[1,1,1,4098],f32>, !torch.vtensor<[1,1,1,2],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,1,1],f32>
  return %r : !torch.vtensor<[1,1,1,1],f32>
}

// CHECK-LABEL: @stride(
// CHECK: tosa = "hardware-limit: the stride is 8193, and TOSA's level 8k allows at most 8192"
func.func @stride(%x: !torch.vtensor<[1,1,1,1],f32>, %y: !torch.vtensor<[1,1,1,1],f32>) -> !torch.vtensor<[1,1,1,1],f32> {
  %none = torch.constant.none
  %int8193 = torch.constant.int 8193
  %list2 = torch.prim.ListConstruct %int8193 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list6 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list6, %false, %list4, %int1 : !torch.vtensor<[1,1,1,1],f32>, !torch.vtensor<[1,1,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,1,1],f32>
  return %r : !torch.vtensor<[1,1,1,1],f32>
}

// CHECK-LABEL: @padding(
// CHECK: tosa = "hardware-limit: the padding is 8193, and TOSA's level 8k allows at most 8192"
func.func @padding(%x: !torch.vtensor<[1,1,1,1],f32>, %y: !torch.vtensor<[1,1,1,1],f32>) -> !torch.vtensor<[1,1,1,16387],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %int8193 = torch.constant.int 8193
  %list5 = torch.prim.ListConstruct %int0, %int8193 : (!torch.int, !torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %list7 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %r = torch.aten.convolution %x, %y, %none, %list2, %list5, %list2, %false, %list7, %int1 : !torch.vtensor<[1,1,1,1],f32>, !torch.vtensor<[1,1,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,1,16387],f32>
  return %r : !torch.vtensor<[1,1,1,16387],f32>
}

// CHECK-LABEL: @scale(
// CHECK: tosa = "hardware-limit: resizing 1 to 257, the scale is 257, and TOSA allows 1 to 256"
func.func @scale(%x: !torch.vtensor<[1,1,1,1],f32>) -> !torch.vtensor<[1,1,1,257],f32> {
  %int1 = torch.constant.int 1
  %int257 = torch.constant.int 257
  %list2 = torch.prim.ListConstruct %int1, %int257 : (!torch.int, !torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.upsample_nearest2d.vec %x, %list2, %none : !torch.vtensor<[1,1,1,1],f32>, !torch.list<int>, !torch.none -> !torch.vtensor<[1,1,1,257],f32>
  return %r : !torch.vtensor<[1,1,1,257],f32>
}

// CHECK-LABEL: @bytes(
// CHECK: tosa = "hardware-limit: the size of a tensor in bytes is 2147483648, and TOSA's level 8k allows at most 2147483647"
func.func @bytes(%x: !torch.vtensor<[536870912],f32>) -> !torch.vtensor<[536870912],f32> {
  %r = torch.aten.relu %x : !torch.vtensor<[536870912],f32> -> !torch.vtensor<[536870912],f32>
  return %r : !torch.vtensor<[536870912],f32>
}

// CHECK-LABEL: @int32_maximum(
// CHECK: tosa = "dtype: it needs tosa.maximum from i32 to i32, which TOSA-1.0+FP+8k lacks"
func.func @int32_maximum(%x: !torch.vtensor<[4],si32>, %y: !torch.vtensor<[4],si32>) -> !torch.vtensor<[4],si32> {
  %r = torch.aten.maximum %x, %y : !torch.vtensor<[4],si32>, !torch.vtensor<[4],si32> -> !torch.vtensor<[4],si32>
  return %r : !torch.vtensor<[4],si32>
}

// CHECK-LABEL: @int32_transpose(
// CHECK: tosa = "dtype: it needs tosa.transpose from i32 to i32, which TOSA-1.0+FP+8k lacks"
func.func @int32_transpose(%x: !torch.vtensor<[4,4],si32>) -> !torch.vtensor<[4,4],si32> {
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %list2 = torch.prim.ListConstruct %int1, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %r = torch.aten.permute %x, %list2 : !torch.vtensor<[4,4],si32>, !torch.list<int> -> !torch.vtensor<[4,4],si32>
  return %r : !torch.vtensor<[4,4],si32>
}

// CHECK-LABEL: @integer_cast(
// CHECK: tosa = "dtype: it needs tosa.cast from i8 to i32, which TOSA-1.0+FP+8k lacks"
func.func @integer_cast(%x: !torch.vtensor<[4],si8>) -> !torch.vtensor<[4],si32> {
  %int3 = torch.constant.int 3
  %none = torch.constant.none
  %false = torch.constant.bool false
  %r = torch.aten._to_copy %x, %int3, %none, %none, %none, %false, %none : !torch.vtensor<[4],si8>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[4],si32>
  return %r : !torch.vtensor<[4],si32>
}

// CHECK-LABEL: @right_shift(
// CHECK: tosa = "unsupported-op: aten.__rshift__.Scalar needs INT, which TOSA-1.0+FP+8k lacks"
func.func @right_shift(%x: !torch.vtensor<[4],si32>) -> !torch.vtensor<[4],si32> {
  %int1 = torch.constant.int 1
  %r = torch.aten.__rshift__.Scalar %x, %int1 : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si32>
  return %r : !torch.vtensor<[4],si32>
}

// CHECK-LABEL: @float_indices(
// CHECK: tosa = "hardware-limit: it indexes 16777217 elements, and the limit is 16777216"
func.func @float_indices(%x: !torch.vtensor<[16777217,1],f32>, %y: !torch.vtensor<[2],si32>) -> !torch.vtensor<[2,1],f32> {
  %int-1 = torch.constant.int -1
  %false = torch.constant.bool false
  %r = torch.aten.embedding %x, %y, %int-1, %false, %false : !torch.vtensor<[16777217,1],f32>, !torch.vtensor<[2],si32>, !torch.int, !torch.bool, !torch.bool -> !torch.vtensor<[2,1],f32>
  return %r : !torch.vtensor<[2,1],f32>
}
