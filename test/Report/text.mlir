// RUN: part-opt %s --arm-partition --partition-report -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK:      2 partitions; 2 of 4 ops delegated
// CHECK:        Backend Partitions Ops Multiply-accumulates
// CHECK-NEXT:   tosa 2 2 50.0% 4.1 k 100.0%
// CHECK-NEXT:   host 2 50.0% 0 0.0%

// CHECK:      Partitions
// CHECK-NEXT:   Function Ops MACs In Out Constants
// CHECK-NEXT:   tosa_0 1 4.1 k 1.0 KiB 1.0 KiB 1.0 KiB
// CHECK-NEXT:       arg 0 is input 0
// CHECK-NEXT:   tosa_1 1 0 1.0 KiB 1.0 KiB 0 B
// CHECK-NEXT:       result 0 is output 0

// CHECK:      What to fix first for tosa: partitions saved if it took the op
// CHECK-NEXT:   Saved Count Op
// CHECK-NEXT:   1 2 aten.atan2.default

// CHECK:      Why tosa needs 2 partitions: a chain of ops leaves it at each of these
// CHECK-NEXT:   1. aten.atan2.default (angle, model.py:12), then 1 more

// CHECK:      Left on the host by tosa
// CHECK-NEXT:   2 x aten.atan2.default (angle, model.py:12)
// CHECK-NEXT:       unsupported-op: aten.atan2.default is not in the op list of
// CHECK:            Rewrite it with supported ops, {{.*}}

// CHECK:      Ops by type
// CHECK-NEXT:   Op Delegated Host
// CHECK-NEXT:   aten.atan2.default 0 2
// CHECK-NEXT:   aten.mm.default 1 0
// CHECK-NEXT:   aten.relu.default 1 0
// CHECK-NEXT:   Total 2 2

// RUN: not part-opt %s --partition-report=format=xml 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: error: format is 'xml', and must be text, json or html
// RUN: not part-opt %s --partition-report=file=%t/no/folder 2>&1 | FileCheck %s --check-prefix=FILE
// FILE: error: cannot write the report to '{{.*}}/no/folder': No such file
// RUN: not part-opt %s --partition-report=file=/dev/full 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: error: cannot write the report to '/dev/full': No space

!t = !torch.vtensor<[16,16],f32>
func.func @main(%x: !t) -> !t {
  %w = torch.vtensor.literal(dense<1.0> : tensor<16x16xf32>) : !t
  %0 = torch.aten.mm %x, %w : !t, !t -> !t
  %1 = torch.aten.atan2 %0, %x : !t, !t -> !t loc("angle"("model.py":12:0))
  %2 = torch.aten.atan2 %1, %x : !t, !t -> !t loc("angle_1"("model.py":13:0))
  %3 = torch.aten.relu %2 : !t -> !t
  return %3 : !t
}
