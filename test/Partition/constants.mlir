// A weight moves into each partition that reads it, also through a list, and
// stays on the host only if the host reads it. Its bytes are written once.
// RUN: part-opt %s --mps-partition | FileCheck %s --implicit-check-not=vtensor.literal --implicit-check-not='"0x'
// RUN: part-opt %s --mps-partition=tag-only --outline-partitions | FileCheck %s --implicit-check-not=vtensor.literal --implicit-check-not='"0x'
// CHECK: func.func @main
// CHECK:   torch.vtensor.literal(dense<2.0
// CHECK: func.func private @mps_0(%arg0: !torch.vtensor<[20],si8>) ->
// CHECK:   torch.vtensor.literal(dense_resource<[[NAME:[a-z_0-9]*]]>
// CHECK:   torch.vtensor.literal(dense<2.0
// CHECK: func.func private @mps_1(%arg0: !torch.vtensor<[20],f32>) ->
// CHECK:   torch.vtensor.literal(dense_resource<[[NAME]]>
// CHECK: [[NAME]]: "0x01000000000102030405060708090A0B0C0D0E0F10111213"

// RUN: part-opt %s --mps-partition --partition-report -o /dev/null 2>&1 | FileCheck %s --check-prefix=REPORT
// REPORT: mps_0 {{.*}} 100 B{{$}}
// REPORT: 100 B of its constants are shared
// REPORT: mps_1 {{.*}} 20 B{{$}}
// REPORT: 20 B of its constants are shared

!b = !torch.vtensor<[20],si8>
!t = !torch.vtensor<[20],f32>
func.func @main(%x: !b) -> !torch.vtensor<[60],f32> {
  %zero = torch.constant.int 0
  %w = torch.vtensor.literal(dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]> : tensor<20xsi8>) : !b
  %two = torch.vtensor.literal(dense<2.0> : tensor<20xf32>) : !t
  %0 = torch.aten.mul.Tensor %x, %w : !b, !b -> !b
  %1 = torch.aten.mul.Tensor %0, %two : !b, !t -> !t
  %2 = torch.aten.atan2 %1, %two : !t, !t -> !t
  %list = torch.prim.ListConstruct %w, %2, %w : (!b, !t, !b) -> !torch.list<vtensor>
  %3 = torch.aten.cat %list, %zero : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[60],f32>
  return %3 : !torch.vtensor<[60],f32>
}
