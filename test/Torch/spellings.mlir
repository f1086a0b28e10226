// Spellings of one type are one type.
// RUN: part-opt %s | FileCheck %s
!matrix = !torch.vtensor<[ 2, ? ], f32>

// CHECK-LABEL: @spaces_and_aliases(%arg0: !torch.vtensor<[2,?],f32>)
func.func @spaces_and_aliases(%x: !matrix) -> !torch.vtensor<[2,?],f32> {
  return %x : !torch.vtensor<[2,?] ,f32 >
}

// CHECK-LABEL: @nothing_known(%arg0: !torch.vtensor)
func.func @nothing_known(%x: !torch.vtensor<*,unk>) -> !torch.vtensor {
  return %x : !torch.vtensor
}

// CHECK-LABEL: @prefix_inside_a_container(%arg0: !torch.tuple<int, list<int>>)
func.func @prefix_inside_a_container(%x: !torch.tuple<!torch.int,list<!torch.int>>) {
  return
}

// CHECK-LABEL: @truths_as_numbers
func.func @truths_as_numbers() -> (!torch.bool, !torch.bool) {
  // CHECK: torch.constant.bool false
  // CHECK: torch.constant.bool true
  %no = torch.constant.bool 0
  %yes = torch.constant.bool 1
  return %no, %yes : !torch.bool, !torch.bool
}

#packed = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>

// CHECK-LABEL: @alias_inside_a_type(%arg0: !torch.vtensor<[8],f32,#sparse_tensor.encoding<{ map = (d0) -> (d0 : compressed) }>>)
func.func @alias_inside_a_type(%x: !torch.vtensor<[8],f32,#packed>) {
  return
}
