// The conditions on the other ops, and operands that make no sense.
// RUN: part-opt %s --arm-partition='optimize=false decompose=none tosa-spec=TOSA-1.0+INT+FP' \
// RUN:   --lower-to-tosa | FileCheck %s

// CHECK-LABEL: @empty_input(
// CHECK: tosa = "argument: input 0 has size 0, and TOSA's least size is 1"
func.func @empty_input(%x: !torch.vtensor<[0,4],f32>) -> !torch.vtensor<[0,4],f32> {
  %r = torch.aten.relu %x : !torch.vtensor<[0,4],f32> -> !torch.vtensor<[0,4],f32>
  return %r : !torch.vtensor<[0,4],f32>
}

// CHECK-LABEL: @empty_result(
// CHECK: tosa = "argument: result 0 has size 0, and TOSA's least size is 1"
func.func @empty_result(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[0,4],f32> {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int1 = torch.constant.int 1
  %r = torch.aten.slice.Tensor %x, %int0, %int2, %int2, %int1 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[0,4],f32>
  return %r : !torch.vtensor<[0,4],f32>
}

// CHECK-LABEL: @huge(
// CHECK: tosa = "hardware-limit: a tensor has shape [4294967296], and the limits are 2^31-1 for a size and 2^44 for their product"
func.func @huge(%x: !torch.vtensor<[4294967296],f32>) -> !torch.vtensor<[4294967296],f32> {
  %r = torch.aten.relu %x : !torch.vtensor<[4294967296],f32> -> !torch.vtensor<[4294967296],f32>
  return %r : !torch.vtensor<[4294967296],f32>
}

// CHECK-LABEL: @wrong_result(
// CHECK: tosa = "argument: it gives f32 of shape [4,4], but its type says !torch.vtensor<[2,8],f32>"
func.func @wrong_result(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[2,8],f32> {
  %r = torch.aten.relu %x : !torch.vtensor<[4,4],f32> -> !torch.vtensor<[2,8],f32>
  return %r : !torch.vtensor<[2,8],f32>
}

// CHECK-LABEL: @missing_operand(
// CHECK: tosa = "argument: a needed operand is missing"
func.func @missing_operand(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %r = torch.aten.add.Tensor %x, %none, %int1 : !torch.vtensor<[4,4],f32>, !torch.none, !torch.int -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @variable_number(
// CHECK: tosa = "argument: an operand of type !torch.float is neither a tensor nor a constant"
func.func @variable_number(%x: !torch.vtensor<[4,4],f32>, %y: !torch.float) -> !torch.vtensor<[4,4],f32> {
  %r = torch.aten.mul.Scalar %x, %y : !torch.vtensor<[4,4],f32>, !torch.float -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @variable_dim(
// CHECK: tosa = "argument: `dim` is not a constant"
func.func @variable_dim(%x: !torch.vtensor<[4,4],f32>, %y: !torch.int) -> !torch.vtensor<[4,4],f32> {
  %false = torch.constant.bool false
  %r = torch.aten._softmax %x, %y, %false : !torch.vtensor<[4,4],f32>, !torch.int, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @variable_list(
// CHECK: tosa = "argument: the items of a list are not known"
func.func @variable_list(%x: !torch.list<vtensor>) -> !torch.vtensor<[4,4],f32> {
  %int0 = torch.constant.int 0
  %r = torch.aten.cat %x, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @huge_dim(
// CHECK: tosa = "argument: `dim` is 1099511627776, which does not fit int32"
func.func @huge_dim(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %int1099511627776 = torch.constant.int 1099511627776
  %false = torch.constant.bool false
  %r = torch.aten._softmax %x, %int1099511627776, %false : !torch.vtensor<[4,4],f32>, !torch.int, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @dim_out_of_range(
// CHECK: tosa = "argument: dim -3 is out of range for rank 2"
func.func @dim_out_of_range(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %int-3 = torch.constant.int -3
  %false = torch.constant.bool false
  %r = torch.aten._softmax %x, %int-3, %false : !torch.vtensor<[4,4],f32>, !torch.int, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @broadcast(
// CHECK: tosa = "argument: shapes [4,4] and [3] do not broadcast"
func.func @broadcast(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[3],f32>) -> !torch.vtensor<[4,4],f32> {
  %r = torch.aten.mul.Tensor %x, %y : !torch.vtensor<[4,4],f32>, !torch.vtensor<[3],f32> -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @rounding_mode(
// CHECK: tosa = "argument: `rounding_mode` is neither floor nor trunc"
func.func @rounding_mode(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %text = torch.constant.str "up"
  %r = torch.aten.div.Tensor_mode %x, %y, %text : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32>, !torch.str -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @integer_power(
// CHECK: tosa = "argument: an integer's exponent must be a constant from 0 to 64"
func.func @integer_power(%x: !torch.vtensor<[4],si32>, %y: !torch.vtensor<[4],si32>) -> !torch.vtensor<[4],si32> {
  %r = torch.aten.pow.Tensor_Tensor %x, %y : !torch.vtensor<[4],si32>, !torch.vtensor<[4],si32> -> !torch.vtensor<[4],si32>
  return %r : !torch.vtensor<[4],si32>
}

// CHECK-LABEL: @float_shift(
// CHECK: tosa = "dtype: f32 is not an integer"
func.func @float_shift(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %int1 = torch.constant.int 1
  %r = torch.aten.__lshift__.Scalar %x, %int1 : !torch.vtensor<[4,4],f32>, !torch.int -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @condition(
// CHECK: tosa = "dtype: the condition is int8, and must be bool"
func.func @condition(%x: !torch.vtensor<[4],si8>, %y: !torch.vtensor<[4,4],f32>, %z: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %r = torch.aten.where.self %x, %y, %z : !torch.vtensor<[4],si8>, !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @view(
// CHECK: tosa = "argument: shape [4,4] does not fit [3,5]"
func.func @view(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[3,5],f32> {
  %int3 = torch.constant.int 3
  %int5 = torch.constant.int 5
  %list2 = torch.prim.ListConstruct %int3, %int5 : (!torch.int, !torch.int) -> !torch.list<int>
  %r = torch.aten.view %x, %list2 : !torch.vtensor<[4,4],f32>, !torch.list<int> -> !torch.vtensor<[3,5],f32>
  return %r : !torch.vtensor<[3,5],f32>
}

// CHECK-LABEL: @permute(
// CHECK: tosa = "argument: `dims` is not an order of 2 dims"
func.func @permute(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %int1 = torch.constant.int 1
  %list1 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %r = torch.aten.permute %x, %list1 : !torch.vtensor<[4,4],f32>, !torch.list<int> -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @expand(
// CHECK: tosa = "argument: shape [4,4] does not expand to [8,4]"
func.func @expand(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[8,4],f32> {
  %int8 = torch.constant.int 8
  %int4 = torch.constant.int 4
  %list2 = torch.prim.ListConstruct %int8, %int4 : (!torch.int, !torch.int) -> !torch.list<int>
  %false = torch.constant.bool false
  %r = torch.aten.expand %x, %list2, %false : !torch.vtensor<[4,4],f32>, !torch.list<int>, !torch.bool -> !torch.vtensor<[8,4],f32>
  return %r : !torch.vtensor<[8,4],f32>
}

// CHECK-LABEL: @storage_offset(
// CHECK: tosa = "argument: `storage_offset` is 1, and must be 0"
func.func @storage_offset(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[2],f32> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %r = torch.aten.as_strided %x, %list1, %list3, %int1 : !torch.vtensor<[4,4],f32>, !torch.list<int>, !torch.list<int>, !torch.int -> !torch.vtensor<[2],f32>
  return %r : !torch.vtensor<[2],f32>
}

// CHECK-LABEL: @strides(
// CHECK: tosa = "argument: `stride` is [1,4], and must be contiguous for size [2,2]"
func.func @strides(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[2,2],f32> {
  %int2 = torch.constant.int 2
  %list1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %int4 = torch.constant.int 4
  %list4 = torch.prim.ListConstruct %int1, %int4 : (!torch.int, !torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.as_strided %x, %list1, %list4, %none : !torch.vtensor<[4,4],f32>, !torch.list<int>, !torch.list<int>, !torch.none -> !torch.vtensor<[2,2],f32>
  return %r : !torch.vtensor<[2,2],f32>
}

// CHECK-LABEL: @strided_size(
// CHECK: tosa = "argument: `size` [17] does not fit the input"
func.func @strided_size(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[17],f32> {
  %int17 = torch.constant.int 17
  %list1 = torch.prim.ListConstruct %int17 : (!torch.int) -> !torch.list<int>
  %int1 = torch.constant.int 1
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %r = torch.aten.as_strided %x, %list1, %list3, %none : !torch.vtensor<[4,4],f32>, !torch.list<int>, !torch.list<int>, !torch.none -> !torch.vtensor<[17],f32>
  return %r : !torch.vtensor<[17],f32>
}

// CHECK-LABEL: @step(
// CHECK: tosa = "argument: `step` is -1, and must be at least 1"
func.func @step(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %int0 = torch.constant.int 0
  %int4 = torch.constant.int 4
  %int-1 = torch.constant.int -1
  %r = torch.aten.slice.Tensor %x, %int0, %int0, %int4, %int-1 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @select(
// CHECK: tosa = "argument: `index` is 4, and the size is 4"
func.func @select(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4],f32> {
  %int0 = torch.constant.int 0
  %int4 = torch.constant.int 4
  %r = torch.aten.select.int %x, %int0, %int4 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.int -> !torch.vtensor<[4],f32>
  return %r : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @ranks_of_cat(
// CHECK: tosa = "rank: it joins tensors of ranks 2 and 1 on axis 0"
func.func @ranks_of_cat(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[4],f32>) -> !torch.vtensor<[5,4],f32> {
  %list0 = torch.prim.ListConstruct %x, %y : (!torch.vtensor<[4,4],f32>, !torch.vtensor<[4],f32>) -> !torch.list<vtensor>
  %int0 = torch.constant.int 0
  %r = torch.aten.cat %list0, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[5,4],f32>
  return %r : !torch.vtensor<[5,4],f32>
}

// CHECK-LABEL: @pad_mode(
// CHECK: tosa = "argument: `mode` is not one of PyTorch's"
func.func @pad_mode(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,6],f32> {
  %int1 = torch.constant.int 1
  %list1 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %text = torch.constant.str "mirror"
  %none = torch.constant.none
  %r = torch.aten.pad %x, %list1, %text, %none : !torch.vtensor<[4,4],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[4,6],f32>
  return %r : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @wide_reflection(
// CHECK: tosa = "argument: it reads outside a tensor of shape [4,4]"
func.func @wide_reflection(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,8],f32> {
  %int4 = torch.constant.int 4
  %int0 = torch.constant.int 0
  %list2 = torch.prim.ListConstruct %int4, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %r = torch.aten.reflection_pad1d %x, %list2 : !torch.vtensor<[4,4],f32>, !torch.list<int> -> !torch.vtensor<[4,8],f32>
  return %r : !torch.vtensor<[4,8],f32>
}

// CHECK-LABEL: @unfold(
// CHECK: tosa = "argument: `size` is 5, and the dim has 4"
func.func @unfold(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[1,4,5],f32> {
  %int0 = torch.constant.int 0
  %int5 = torch.constant.int 5
  %int1 = torch.constant.int 1
  %r = torch.aten.unfold %x, %int0, %int5, %int1 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[1,4,5],f32>
  return %r : !torch.vtensor<[1,4,5],f32>
}

// CHECK-LABEL: @index_dtype(
// CHECK: tosa = "dtype: the indices are int8, and must be int32 or int64"
func.func @index_dtype(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[2],si8>) -> !torch.vtensor<[2,4],f32> {
  %int-1 = torch.constant.int -1
  %false = torch.constant.bool false
  %r = torch.aten.embedding %x, %y, %int-1, %false, %false : !torch.vtensor<[4,4],f32>, !torch.vtensor<[2],si8>, !torch.int, !torch.bool, !torch.bool -> !torch.vtensor<[2,4],f32>
  return %r : !torch.vtensor<[2,4],f32>
}

// CHECK-LABEL: @index_out_of_range(
// CHECK: tosa = "argument: an index is 4, and the size is 4"
func.func @index_out_of_range(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[2,4],f32> {
  %int0 = torch.constant.int 0
  %literal1 = torch.vtensor.literal(dense<[1, 4]> : tensor<2xsi32>) : !torch.vtensor<[2],si32>
  %r = torch.aten.index_select %x, %int0, %literal1 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.vtensor<[2],si32> -> !torch.vtensor<[2,4],f32>
  return %r : !torch.vtensor<[2,4],f32>
}

// CHECK-LABEL: @index_beyond_int32(
// CHECK: tosa = "dtype: the int64 value 4294967296 does not fit int32, and TOSA-1.0+INT+FP lacks int64"
func.func @index_beyond_int32(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[1,4],f32> {
  %int0 = torch.constant.int 0
  %literal1 = torch.vtensor.literal(dense<4294967296> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %r = torch.aten.index_select %x, %int0, %literal1 : !torch.vtensor<[4,4],f32>, !torch.int, !torch.vtensor<[1],si64> -> !torch.vtensor<[1,4],f32>
  return %r : !torch.vtensor<[1,4],f32>
}

// CHECK-LABEL: @too_many_indices(
// CHECK: tosa = "rank: there are 2 indices for rank 1"
func.func @too_many_indices(%x: !torch.vtensor<[4],f32>, %y: !torch.vtensor<[1],si32>, %z: !torch.vtensor<[1],si32>) -> !torch.vtensor<[1],f32> {
  %list0 = torch.prim.ListConstruct %y, %z : (!torch.vtensor<[1],si32>, !torch.vtensor<[1],si32>) -> !torch.list<vtensor>
  %r = torch.aten.index.Tensor %x, %list0 : !torch.vtensor<[4],f32>, !torch.list<vtensor> -> !torch.vtensor<[1],f32>
  return %r : !torch.vtensor<[1],f32>
}

// CHECK-LABEL: @indexed_elements(
// CHECK: tosa = "hardware-limit: it indexes 4294967296 elements, and the limit is 2147483647"
func.func @indexed_elements(%x: !torch.vtensor<[65536,65536],f32>, %y: !torch.vtensor<[1],si32>, %z: !torch.vtensor<[1],si32>) -> !torch.vtensor<[1],f32> {
  %list0 = torch.prim.ListConstruct %y, %z : (!torch.vtensor<[1],si32>, !torch.vtensor<[1],si32>) -> !torch.list<vtensor>
  %r = torch.aten.index.Tensor %x, %list0 : !torch.vtensor<[65536,65536],f32>, !torch.list<vtensor> -> !torch.vtensor<[1],f32>
  return %r : !torch.vtensor<[1],f32>
}

// CHECK-LABEL: @mask_with_values(
// CHECK: tosa = "argument: a bool mask must be the only index, with one value and no accumulation; there are 1 indices and 4 values"
func.func @mask_with_values(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[4],i1>, %z: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4,4],f32> {
  %list0 = torch.prim.ListConstruct %y : (!torch.vtensor<[4],i1>) -> !torch.list<vtensor>
  %false = torch.constant.bool false
  %r = torch.aten.index_put %x, %list0, %z, %false : !torch.vtensor<[4,4],f32>, !torch.list<vtensor>, !torch.vtensor<[4],f32>, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @repeated_indices(
// CHECK: tosa = "argument: 5 indices into 4 places must repeat, which tosa.scatter forbids"
func.func @repeated_indices(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[5],si32>, %z: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4,4],f32> {
  %list0 = torch.prim.ListConstruct %y : (!torch.vtensor<[5],si32>) -> !torch.list<vtensor>
  %false = torch.constant.bool false
  %r = torch.aten.index_put %x, %list0, %z, %false : !torch.vtensor<[4,4],f32>, !torch.list<vtensor>, !torch.vtensor<[4],f32>, !torch.bool -> !torch.vtensor<[4,4],f32>
  return %r : !torch.vtensor<[4,4],f32>
}

// CHECK-LABEL: @accumulation(
// CHECK: tosa = "hardware-limit: accumulating needs 134217728 terms, and at most 67108864 are lowered"
func.func @accumulation(%x: !torch.vtensor<[65536],f32>, %y: !torch.vtensor<[2048],si32>, %z: !torch.vtensor<[1],f32>) -> !torch.vtensor<[65536],f32> {
  %list0 = torch.prim.ListConstruct %y : (!torch.vtensor<[2048],si32>) -> !torch.list<vtensor>
  %true = torch.constant.bool true
  %r = torch.aten.index_put %x, %list0, %z, %true : !torch.vtensor<[65536],f32>, !torch.list<vtensor>, !torch.vtensor<[1],f32>, !torch.bool -> !torch.vtensor<[65536],f32>
  return %r : !torch.vtensor<[65536],f32>
}

// CHECK-LABEL: @large_table(
// CHECK: tosa = "hardware-limit: it needs a table of 25000000 elements, and at most 16777216 are stored"
func.func @large_table() -> !torch.vtensor<[5000,5000],f32> {
  %int5000 = torch.constant.int 5000
  %none = torch.constant.none
  %r = torch.aten.eye %int5000, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[5000,5000],f32>
  return %r : !torch.vtensor<[5000,5000],f32>
}

// CHECK-LABEL: @backward_range(
// CHECK: tosa = "argument: the range has -4 elements"
func.func @backward_range() -> !torch.vtensor<[4],f32> {
  %float4.0 = torch.constant.float 4.0
  %float0.0 = torch.constant.float 0.0
  %float1.0 = torch.constant.float 1.0
  %none = torch.constant.none
  %r = torch.aten.arange.start_step %float4.0, %float0.0, %float1.0, %none, %none, %none, %none : !torch.float, !torch.float, !torch.float, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[4],f32>
  return %r : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @used_statistics(
// CHECK: tosa = "argument: result 1 is used, and TOSA does not compute it"
func.func @used_statistics(%x: !torch.vtensor<[4,4],f32>, %y: !torch.vtensor<[4],f32>, %z: !torch.vtensor<[4],f32>) -> (!torch.vtensor<[4,4],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>) {
  %none = torch.constant.none
  %float0.1 = torch.constant.float 0.1
  %r:3 = torch.operator "torch.aten._native_batch_norm_legit_no_training"(%x, %none, %none, %y, %z, %float0.1, %float0.1) : (!torch.vtensor<[4,4],f32>, !torch.none, !torch.none, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.float, !torch.float) -> (!torch.vtensor<[4,4],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>)
  return %r#0, %r#1, %r#2 : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>
}
