// RUN: part-opt --decompose-aten --mlir-print-debuginfo --mlir-print-local-scope %s \
// RUN:   | FileCheck %s
// RUN: part-opt --decompose-aten='keep=aten.linear.default,torch.aten._safe_softmax.default,*silu*' %s \
// RUN:   | FileCheck %s --check-prefix=KEEP
// RUN: part-opt --decompose-aten='keep=aten.softmax,view_copy,mine.op,linear' %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TYPO --implicit-check-not=warning

// TYPO: warning: keep: PyTorch has no op 'aten.softmax'
// TYPO: warning: keep: PyTorch has no op 'linear'

!t = !torch.vtensor<[2,2],f32>
!row = !torch.vtensor<[2],f32>

// CHECK-LABEL: @pieces_keep_their_origin(
// CHECK: torch.aten.sigmoid {{.*}}part.refused = {mps = "skipped: x"}{{.*}} loc("act"("model.py":7:0))
// CHECK-NEXT: torch.aten.mul.Tensor {{.*}}part.refused = {mps = "skipped: x"}{{.*}} loc("act"("model.py":7:0))
// KEEP-LABEL: @pieces_keep_their_origin(
// KEEP-NEXT: torch.aten.silu
func.func @pieces_keep_their_origin(%x: !t) -> !t {
  %y = torch.aten.silu %x {part.refused = {mps = "skipped: x"}} : !t -> !t loc("act"("model.py":7:0))
  return %y : !t
}

// CHECK-LABEL: @linear(
// CHECK-SAME: %[[X:arg0]]: {{.*}} %[[W:arg1]]: {{.*}} %[[B:arg2]]:
// CHECK-DAG: %[[ONE:.*]] = torch.constant.int 1
// CHECK-DAG: %[[ZERO:.*]] = torch.constant.int 0
// CHECK: %[[ORDER:.*]] = torch.prim.ListConstruct %[[ONE]], %[[ZERO]]
// CHECK: %[[T:.*]] = torch.aten.permute %[[W]], %[[ORDER]]
// CHECK: %[[Y:.*]] = torch.aten.addmm %[[B]], %[[X]], %[[T]],
// CHECK: return %[[Y]]
// KEEP-LABEL: @linear(
// KEEP-NEXT: torch.aten.linear
func.func @linear(%x: !t, %w: !t, %b: !row) -> !t {
  %y = torch.aten.linear %x, %w, %b : !t, !t, !row -> !t
  return %y : !t
}

// KEEP-LABEL: @a_piece_can_be_kept(
// KEEP: torch.aten.mm
// KEEP: torch.aten._safe_softmax
// KEEP: torch.aten.mm
func.func @a_piece_can_be_kept(%x: !t) -> !t {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %zero = torch.constant.float 0.0
  %y = torch.aten.scaled_dot_product_attention %x, %x, %x, %none, %zero, %false, %none, %false
      : !t, !t, !t, !torch.none, !torch.float, !torch.bool, !torch.none, !torch.bool -> !t
  return %y : !t
}

// CHECK-LABEL: @dead_glue_goes(
// CHECK-NEXT: %[[FALSE:.*]] = torch.constant.bool false
// CHECK-NEXT: return %arg0, %[[FALSE]]
func.func @dead_glue_goes(%x: !t) -> (!t, !torch.bool) {
  %false = torch.constant.bool false
  %half = torch.constant.float 0.5
  %two = torch.constant.int 2
  %shape = torch.prim.ListConstruct %two, %two : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.dropout %x, %half, %false : !t, !torch.float, !torch.bool -> !t
  %z = torch.aten.reshape %y, %shape : !t, !torch.list<int> -> !t
  return %z, %false : !t, !torch.bool
}

// CHECK-LABEL: @items_are_used_directly(
// CHECK-NOT: torch.prim.List
// CHECK: %[[A:.*]] = torch.aten.select.int
// CHECK: %[[B:.*]] = torch.aten.select.int
// CHECK-NEXT: return %[[A]], %[[B]], %[[B]]
func.func @items_are_used_directly(%x: !t) -> (!row, !row, !row) {
  %last = torch.constant.int -1
  %list = torch.aten.unbind.int %x, %last : !t, !torch.int -> !torch.list<vtensor>
  %a, %b = torch.prim.ListUnpack %list : !torch.list<vtensor> -> !row, !row
  %c = torch.aten.__getitem__.t %list, %last : !torch.list<vtensor>, !torch.int -> !row
  return %a, %b, %c : !row, !row, !row
}

// CHECK-LABEL: @unread_items_are_not_made(
// CHECK-NEXT: torch.constant.int 1
// CHECK-NEXT: %[[B:.*]] = torch.aten.select.int %arg0, %int1, %int1
// CHECK-NEXT: return %[[B]]
func.func @unread_items_are_not_made(%x: !t) -> !row {
  %one = torch.constant.int 1
  %list = torch.aten.unbind.int %x, %one : !t, !torch.int -> !torch.list<vtensor>
  %a, %b = torch.prim.ListUnpack %list : !torch.list<vtensor> -> !row, !row
  return %b : !row
}

// CHECK-LABEL: @result_type_says_less(
// CHECK-NEXT: torch.tensor_static_info_cast %arg0 {{.*}} to !torch.vtensor<[?,2],f32>
func.func @result_type_says_less(%x: !t) -> !torch.vtensor<[?,2],f32> {
  %y = torch.aten.detach %x : !t -> !torch.vtensor<[?,2],f32>
  return %y : !torch.vtensor<[?,2],f32>
}

// CHECK-LABEL: @inside_a_region(
// CHECK: torch.prim.If
// CHECK-NEXT: torch.aten.mul.Tensor %arg0, %arg0
func.func @inside_a_region(%x: !t, %flag: !torch.bool) -> !t {
  %y = torch.prim.If %flag -> (!t) {
    %square = torch.aten.square %x : !t -> !t
    torch.prim.If.yield %square : !t
  } else {
    torch.prim.If.yield %x : !t
  }
  return %y : !t
}

// CHECK-LABEL: @mutable_tensors_may_alias(
// CHECK-NEXT: torch.aten.t %arg0
func.func @mutable_tensors_may_alias(%x: !torch.tensor<[2,2],f32>) -> !torch.tensor<[2,2],f32> {
  %y = torch.aten.t %x : !torch.tensor<[2,2],f32> -> !torch.tensor<[2,2],f32>
  return %y : !torch.tensor<[2,2],f32>
}

// CHECK-LABEL: @unknown_rank(
// CHECK-NEXT: torch.aten.silu
func.func @unknown_rank(%x: !torch.vtensor) -> !torch.vtensor {
  %y = torch.aten.silu %x : !torch.vtensor -> !torch.vtensor
  return %y : !torch.vtensor
}
