// A reproducer holds the user's pipeline alone, and what an archive imports to.
// RUN: not part-opt %s --arm-partition=require-full --mlir-pass-pipeline-crash-reproducer=%t.r.mlir
// RUN: not part-opt %t.r.mlir --run-reproducer 2>&1 | FileCheck %s --check-prefix=AGAIN
// RUN: not part-opt %models/cnn.pt2 "--custom-partition=ops=aten.relu.default require-full" \
// RUN:   --mlir-pass-pipeline-crash-reproducer=%t.r.mlir -o %t.pte
// RUN: not part-opt %t.r.mlir --run-reproducer 2>&1 | FileCheck %s --check-prefix=AGAIN
// AGAIN: error: require-full:

// RUN: part-opt %s --arm-partition --mlir-print-ir-after-all --mlir-generate-reproducer=%t.r.mlir \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=DUMP --implicit-check-not="IR Dump"
// RUN: FileCheck %s --check-prefix=SAVED < %t.r.mlir
// DUMP:  IR Dump After arm-partition
// DUMP:  call @tosa_0
// SAVED: call @tosa_0
// SAVED: pipeline: "any(arm-partition{{[^,]*}})"

// RUN: part-opt %s --arm-partition --cse --mlir-pass-statistics -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STATS
// STATS:      arm-partition
// STATS-NEXT:   (S) 3 ops (+0)
// STATS-NEXT:   (S) 2 partitions (+2)
// STATS-NEXT:   (S) 2 delegated-ops (+2)
// STATS-NEXT:   (S) 1 refused-ops (+1)
// STATS-NEXT: cse
// STATS-NEXT:   (S) 3 ops (+0)

// RUN: part-opt %models/cnn.pt2 --xnnpack-partition --mlir-timing -o %t.pte 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TIME --implicit-check-not="time report"
// TIME: Execution time report
// TIME: import
// TIME: xnnpack-partition
// TIME: compile-partitions
// TIME: export

// RUN: part-opt %s -o %t.mlirbc && part-opt %s --emit-bytecode -o %t.bytes && cmp %t.mlirbc %t.bytes

// RUN: not part-opt %s --xnnpack-partition --inline -o %t.pte 2>&1 | FileCheck %s --check-prefix=GONE
// RUN: not part-opt %s --xnnpack-partition --inline --export-partitions=dir=%t.dir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=GONE
// GONE: error: part.partitions names 'tag0', but that partition is gone

// RUN: echo 'module { module @a {} module @b {} }' | not part-opt --mlir-disable-threading \
// RUN:   --pass-pipeline='builtin.module(builtin.module(export-partitions{dir=%t.dir}))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NESTED
// NESTED: error: --export-partitions must run on the outermost module

// RUN: not part-opt %s --arm-partition -o %t.tosa 2>&1 | FileCheck %s --check-prefix=PART
// PART: error: a .tosa file holds a whole model, and this is in no TOSA partition
// RUN: echo 'module {}' | not part-opt -o %t.tosa 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: a .tosa file holds one public function, and there are 0

!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t) -> !t {
  %0 = torch.aten.relu %x : !t -> !t
  %1 = torch.aten.atan2 %0, %x : !t, !t -> !t
  %2 = torch.aten.tanh %1 : !t -> !t
  return %2 : !t
}
