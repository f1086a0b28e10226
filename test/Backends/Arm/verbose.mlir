// RUN: env TOSA_DBG_VERBOSE=1 part-opt %s --arm-partition --verify-diagnostics
// RUN: part-opt %s --arm-partition=remarks --verify-diagnostics
// RUN: not part-opt %s --arm-partition --verify-diagnostics

!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t) -> !t {
  // expected-remark @below {{aten.relu.default goes to tosa as tag0}}
  %0 = torch.aten.relu %x : !t -> !t
  // expected-remark @below {{aten.atan2.default stays on the host: unsupported-op}}
  %1 = torch.aten.atan2 %0, %0 : !t, !t -> !t
  // expected-remark @below {{aten.tanh.default is dropped}}
  %2 = torch.aten.tanh %x : !t -> !t
  return %1 : !t
}
