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
