// The conditions on convolution, pooling, resizing and matrix products.
// RUN: part-opt %s --arm-partition='optimize=false decompose=none tosa-spec=TOSA-1.0+INT+FP' \
// RUN:   --lower-to-tosa | FileCheck %s

// CHECK-LABEL: @output_padding(
// CHECK: tosa = "argument: `output_padding` is 1, and must be 0"
func.func @output_padding(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list2, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @transposed_rank(
// CHECK: tosa = "rank: a transposed weight has rank 5, and TOSA allows at most 4"
func.func @transposed_rank(%x: !torch.vtensor<[1,1,2,2,2],f32>, %y: !torch.vtensor<[1,1,1,1,1],f32>) -> !torch.vtensor<[1,1,2,2,2],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %true = torch.constant.bool true
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %true, %list4, %int1 : !torch.vtensor<[1,1,2,2,2],f32>, !torch.vtensor<[1,1,1,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,2,2,2],f32>
  return %r : !torch.vtensor<[1,1,2,2,2],f32>
}

// CHECK-LABEL: @transposed_dilation(
// CHECK: tosa = "argument: `dilation` is 2, and must be 1 if transposed"
func.func @transposed_dilation(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int2 = torch.constant.int 2
  %list6 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %true = torch.constant.bool true
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list6, %true, %list4, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @transposed_padding(
// CHECK: tosa = "argument: `padding` is 1, and must be below the kernel size 1"
func.func @transposed_padding(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>) -> !torch.vtensor<[1,2,6,6],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %true = torch.constant.bool true
  %int0 = torch.constant.int 0
  %list5 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %r = torch.aten.convolution %x, %y, %none, %list2, %list2, %list2, %true, %list5, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,6,6],f32>
  return %r : !torch.vtensor<[1,2,6,6],f32>
}

// CHECK-LABEL: @channels(
// CHECK: tosa = "argument: a weight of shape [2,3,1,1] does not fit 2 channels in 1 groups"
func.func @channels(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,3,1,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list4, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,3,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @bias(
// CHECK: tosa = "argument: a bias of 3 does not fit 2 channels"
func.func @bias(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>, %z: !torch.vtensor<[3],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %int1 = torch.constant.int 1
  %list1 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %z, %list1, %list3, %list1, %false, %list3, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.vtensor<[3],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @zero_stride(
// CHECK: tosa = "argument: `stride` is 0, and must be at least 1"
func.func @zero_stride(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %list2 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list4 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list2, %list4, %false, %list2, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @stride_count(
// CHECK: tosa = "argument: `stride` has 3 items, and needs 2"
func.func @stride_count(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,1,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1, %int1, %int1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %list5 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list5, %false, %list4, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @large_kernel(
// CHECK: tosa = "argument: a window of 9 does not fit an input of 8"
func.func @large_kernel(%x: !torch.vtensor<[1,2,8,8],f32>, %y: !torch.vtensor<[2,2,9,1],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list4, %int1 : !torch.vtensor<[1,2,8,8],f32>, !torch.vtensor<[2,2,9,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @only_padding(
// CHECK: tosa = "argument: every window lies in the padding"
func.func @only_padding(%x: !torch.vtensor<[1,1,1,1],f32>, %y: !torch.vtensor<[1,1,1,1],f32>) -> !torch.vtensor<[1,1,1,1],f32> {
  %none = torch.constant.none
  %int4 = torch.constant.int 4
  %list2 = torch.prim.ListConstruct %int4 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list4 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %list7 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list4, %false, %list7, %int1 : !torch.vtensor<[1,1,1,1],f32>, !torch.vtensor<[1,1,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,1,1],f32>
  return %r : !torch.vtensor<[1,1,1,1],f32>
}

// CHECK-LABEL: @many_groups(
// CHECK: tosa = "hardware-limit: it has 5000 groups, and at most 4096 are lowered"
func.func @many_groups(%x: !torch.vtensor<[1,10000,1,1],f32>, %y: !torch.vtensor<[5000,2,1,1],f32>) -> !torch.vtensor<[1,5000,1,1],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %int5000 = torch.constant.int 5000
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list4, %int5000 : !torch.vtensor<[1,10000,1,1],f32>, !torch.vtensor<[5000,2,1,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,5000,1,1],f32>
  return %r : !torch.vtensor<[1,5000,1,1],f32>
}

// CHECK-LABEL: @integer_convolution(
// CHECK: tosa = "dtype: the input is int8 and the weight is int8; they and the bias must be floats of one dtype"
func.func @integer_convolution(%x: !torch.vtensor<[1,1,1,1],si8>, %y: !torch.vtensor<[1,1,1,1],si8>) -> !torch.vtensor<[1,1,1,1],si8> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list4 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.convolution %x, %y, %none, %list2, %list4, %list2, %false, %list4, %int1 : !torch.vtensor<[1,1,1,1],si8>, !torch.vtensor<[1,1,1,1],si8>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,1,1,1],si8>
  return %r : !torch.vtensor<[1,1,1,1],si8>
}

// CHECK-LABEL: @dilation_and_stride(
// CHECK: tosa = "argument: `dilation` is 2 and `stride` is 2, and one of them must be 1"
func.func @dilation_and_stride(%x: !torch.vtensor<[1,2,8,8],f32>) -> !torch.vtensor<[1,2,3,3],f32> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.max_pool2d %x, %list1, %list1, %list3, %list1, %false : !torch.vtensor<[1,2,8,8],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,3,3],f32>
  return %r : !torch.vtensor<[1,2,3,3],f32>
}

// CHECK-LABEL: @long_dilated_kernel(
// CHECK: tosa = "hardware-limit: a dilated kernel has size 300, and at most 256 is lowered"
func.func @long_dilated_kernel(%x: !torch.vtensor<[1,1,1,600],f32>) -> !torch.vtensor<[1,1,1,2],f32> {
  %int1 = torch.constant.int 1
  %int300 = torch.constant.int 300
  %list2 = torch.prim.ListConstruct %int1, %int300 : (!torch.int, !torch.int) -> !torch.list<int>
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list5 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int2 = torch.constant.int 2
  %list7 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.max_pool2d %x, %list2, %list3, %list5, %list7, %false : !torch.vtensor<[1,1,1,600],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,1,1,2],f32>
  return %r : !torch.vtensor<[1,1,1,2],f32>
}

// CHECK-LABEL: @pool_padding(
// CHECK: tosa = "argument: the padding of 2 is more than half of the window"
func.func @pool_padding(%x: !torch.vtensor<[1,2,8,8],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.max_pool2d %x, %list1, %list3, %list1, %list3, %false : !torch.vtensor<[1,2,8,8],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @pool_rank(
// CHECK: tosa = "rank: an input has rank 2, and needs at least 3"
func.func @pool_rank(%x: !torch.vtensor<[8,8],f32>) -> !torch.vtensor<[4,4],f32> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list5 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.max_pool2d %x, %list1, %list1, %list3, %list5, %false : !torch.vtensor<[8,8],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @integer_average(
// CHECK: tosa = "dtype: the input is int8, and must be a float"
func.func @integer_average(%x: !torch.vtensor<[1,1,2,2],si8>) -> !torch.vtensor<[1,1,1,1],si8> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %list3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %true = torch.constant.bool true
  %none = torch.constant.none
  %r = torch.aten.avg_pool2d %x, %list1, %list1, %list3, %false, %true, %none : !torch.vtensor<[1,1,2,2],si8>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[1,1,1,1],si8>
  return %r : !torch.vtensor<[1,1,1,1],si8>
}

// CHECK-LABEL: @uneven_windows(
// CHECK: tosa = "hardware-limit: it has 5000 uneven windows, and at most 4096 are lowered"
func.func @uneven_windows(%x: !torch.vtensor<[1,1,1,7001],f32>) -> !torch.vtensor<[1,1,1,5000],f32> {
  %int1 = torch.constant.int 1
  %int5000 = torch.constant.int 5000
  %list2 = torch.prim.ListConstruct %int1, %int5000 : (!torch.int, !torch.int) -> !torch.list<int>
  %r = torch.aten._adaptive_avg_pool2d %x, %list2 : !torch.vtensor<[1,1,1,7001],f32>, !torch.list<int> -> !torch.vtensor<[1,1,1,5000],f32>
  return %r : !torch.vtensor<[1,1,1,5000],f32>
}

// CHECK-LABEL: @resize_size(
// CHECK: tosa = "hardware-limit: resizing 8192 to 16384, a size is 16384, and TOSA allows 1 to 16383"
func.func @resize_size(%x: !torch.vtensor<[1,1,1,8192],f32>) -> !torch.vtensor<[1,1,1,16384],f32> {
  %int1 = torch.constant.int 1
  %int16384 = torch.constant.int 16384
  %list2 = torch.prim.ListConstruct %int1, %int16384 : (!torch.int, !torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.upsample_nearest2d.vec %x, %list2, %none : !torch.vtensor<[1,1,1,8192],f32>, !torch.list<int>, !torch.none -> !torch.vtensor<[1,1,1,16384],f32>
  return %r : !torch.vtensor<[1,1,1,16384],f32>
}

// CHECK-LABEL: @resize_numerator(
// CHECK: tosa = "hardware-limit: resizing 1024 to 1025, the numerator of the scale is 2050, and TOSA allows 1 to 2048"
func.func @resize_numerator(%x: !torch.vtensor<[1,1,1,1024],f32>) -> !torch.vtensor<[1,1,1,1025],f32> {
  %int1 = torch.constant.int 1
  %int1025 = torch.constant.int 1025
  %list2 = torch.prim.ListConstruct %int1, %int1025 : (!torch.int, !torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.upsample_nearest2d.vec %x, %list2, %none : !torch.vtensor<[1,1,1,1024],f32>, !torch.list<int>, !torch.none -> !torch.vtensor<[1,1,1,1025],f32>
  return %r : !torch.vtensor<[1,1,1,1025],f32>
}

// CHECK-LABEL: @resize_sixteenth(
// CHECK: tosa = "hardware-limit: resizing 16 to 1, the denominator of the scale is 32, and TOSA allows 1 to 31"
func.func @resize_sixteenth(%x: !torch.vtensor<[1,1,16,16],f32>) -> !torch.vtensor<[1,1,1,1],f32> {
  %int1 = torch.constant.int 1
  %list1 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.upsample_nearest2d.vec %x, %list1, %none : !torch.vtensor<[1,1,16,16],f32>, !torch.list<int>, !torch.none -> !torch.vtensor<[1,1,1,1],f32>
  return %r : !torch.vtensor<[1,1,1,1],f32>
}

// CHECK-LABEL: @resize_without_size(
// CHECK: tosa = "argument: the size of the result is not given"
func.func @resize_without_size(%x: !torch.vtensor<[1,2,8,8],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %r = torch.aten.upsample_nearest2d.vec %x, %none, %none : !torch.vtensor<[1,2,8,8],f32>, !torch.none, !torch.none -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @resize_factors(
// CHECK: tosa = "argument: `scale_factors` needs 2 constants"
func.func @resize_factors(%x: !torch.vtensor<[1,2,8,8],f32>) -> !torch.vtensor<[1,2,8,8],f32> {
  %none = torch.constant.none
  %float2.0 = torch.constant.float 2.0
  %list2 = torch.prim.ListConstruct %float2.0 : (!torch.float) -> !torch.list<float>
  %r = torch.aten.upsample_nearest2d.vec %x, %none, %list2 : !torch.vtensor<[1,2,8,8],f32>, !torch.none, !torch.list<float> -> !torch.vtensor<[1,2,8,8],f32>
  return %r : !torch.vtensor<[1,2,8,8],f32>
}

// CHECK-LABEL: @integer_bilinear(
// CHECK: tosa = "dtype: the input is int8, and must be a float"
func.func @integer_bilinear(%x: !torch.vtensor<[1,1,2,2],si8>) -> !torch.vtensor<[1,1,4,4],si8> {
  %int4 = torch.constant.int 4
  %list1 = torch.prim.ListConstruct %int4, %int4 : (!torch.int, !torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %none = torch.constant.none
  %r = torch.aten.upsample_bilinear2d.vec %x, %list1, %false, %none : !torch.vtensor<[1,1,2,2],si8>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[1,1,4,4],si8>
  return %r : !torch.vtensor<[1,1,4,4],si8>
}

// CHECK-LABEL: @inner_sizes(
// CHECK: tosa = "argument: shapes [2,3] and [4,2] do not multiply"
func.func @inner_sizes(%x: !torch.vtensor<[2,3],f32>, %y: !torch.vtensor<[4,2],f32>) -> !torch.vtensor<[2,2],f32> {
  %r = torch.aten.mm %x, %y : !torch.vtensor<[2,3],f32>, !torch.vtensor<[4,2],f32> -> !torch.vtensor<[2,2],f32>
  return %r : !torch.vtensor<[2,2],f32>
}

// CHECK-LABEL: @mixed_factors(
// CHECK: tosa = "dtype: the factors are f32 and int8, and must have one dtype"
func.func @mixed_factors(%x: !torch.vtensor<[2,2],f32>, %y: !torch.vtensor<[2,2],si8>) -> !torch.vtensor<[2,2],f32> {
  %r = torch.aten.mm %x, %y : !torch.vtensor<[2,2],f32>, !torch.vtensor<[2,2],si8> -> !torch.vtensor<[2,2],f32>
  return %r : !torch.vtensor<[2,2],f32>
}

// CHECK-LABEL: @int32_product(
// CHECK: tosa = "dtype: it needs tosa.matmul from i32 to i32, which TOSA-1.0+INT+FP lacks"
func.func @int32_product(%x: !torch.vtensor<[2,2],si32>, %y: !torch.vtensor<[2,2],si32>) -> !torch.vtensor<[2,2],si32> {
  %r = torch.aten.mm %x, %y : !torch.vtensor<[2,2],si32>, !torch.vtensor<[2,2],si32> -> !torch.vtensor<[2,2],si32>
  return %r : !torch.vtensor<[2,2],si32>
}
