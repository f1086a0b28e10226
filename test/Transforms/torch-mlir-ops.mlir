// A module that had only torch-mlir's ops has only those afterwards.
// RUN: part-opt %s --mps-partition --mlir-print-debuginfo=false | FileCheck %s --implicit-check-not=torch.operator

// An op that we do not know may have no place for attributes in its own syntax.
// CHECK:     "torch.onnx.rotary_embedding"({{.*}}part.refused
// CHECK-NOT: _assert_tensor_metadata {{.*}}%int6
// CHECK:     _assert_tensor_metadata {{.*}}%int5
// CHECK:     func.func private @mps_0
// CHECK:     torch.aten.batch_norm
// CHECK:     torch.aten.squeeze.dim
!x = !torch.vtensor<[1,4],f32>
!v = !torch.vtensor<[4],f32>
func.func @main(%x: !x, %v: !v) -> (!v, !x) {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %zero = torch.constant.int 0
  %f16 = torch.constant.int 5
  %f32 = torch.constant.int 6
  %e = torch.constant.float 0.1
  %0 = torch.onnx.rotary_embedding %x : !x -> !x
  torch.aten._assert_tensor_metadata %x, %none, %none, %f32, %none, %none : !x, !torch.none, !torch.none, !torch.int, !torch.none, !torch.none
  torch.aten._assert_tensor_metadata %x, %none, %none, %f16, %none, %none : !x, !torch.none, !torch.none, !torch.int, !torch.none, !torch.none
  %1 = torch.aten.batch_norm %0, %v, %v, %v, %v, %false, %e, %e, %false : !x, !v, !v, !v, !v, !torch.bool, !torch.float, !torch.float, !torch.bool -> !x
  %2 = torch.aten.squeeze.dim %1, %zero : !x, !torch.int -> !v
  return %2, %0 : !v, !x
}
