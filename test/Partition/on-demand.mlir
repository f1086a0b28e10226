// An op that the backend accepts stays whole.
// RUN: part-opt %s --arm-partition | FileCheck %s --check-prefix=WHOLE -DBACKEND=tosa
// WHOLE: func.func private @[[BACKEND]]_0
// WHOLE:   torch.aten.linear

// One that it refuses is split, and the pieces keep its name.
// RUN: part-opt %s --mps-partition --mlir-print-local-scope | FileCheck %s --check-prefix=PIECES
// RUN: part-opt %s --arm-partition=decompose=all --mlir-print-local-scope | FileCheck %s --check-prefix=PIECES
// RUN: part-opt %s --custom-partition='ops=aten.addmm,aten.permute decompose=on-demand' --mlir-print-local-scope | FileCheck %s --check-prefix=PIECES
// PIECES:     func.func private
// PIECES-NOT:   torch.aten.linear
// PIECES:       torch.aten.permute {{.*}} loc("fc")
// PIECES:       torch.aten.addmm {{.*}} loc("fc")

// One accepted piece that computes is enough, and the others get reasons from
// the backends that ran before.
// RUN: part-opt %s --custom-partition='backend=first ops=aten.relu' \
// RUN:   --custom-partition='backend=second ops=aten.addmm decompose=on-demand' | FileCheck %s --check-prefix=PART
// PART: torch.aten.permute {{.*}}part.refused = {first = "{{.*}}", second = "unsupported-op: aten.permute.default
// PART: call @second_0

// A piece that only moves data is not, so the op is still whole for the next backend.
// RUN: part-opt %s --custom-partition='ops=aten.permute decompose=on-demand' --arm-partition | FileCheck %s --check-prefix=WHOLE -DBACKEND=tosa

// A skipped op is never split, nor is any without being asked.
// RUN: part-opt %s --mps-partition=op-types-to-skip=aten.linear.default 2>&1 | FileCheck %s --check-prefix=STAYS -DCODE=skipped
// RUN: part-opt %s --mps-partition='op-names-to-skip=fc decompose=all' 2>&1 | FileCheck %s --check-prefix=STAYS -DCODE=skipped
// RUN: part-opt %s --mps-partition=decompose=none 2>&1 | FileCheck %s --check-prefix=STAYS -DCODE=unsupported-op
// RUN: part-opt %s --custom-partition=ops=aten.addmm,aten.permute | FileCheck %s --check-prefix=STAYS -DCODE=unsupported-op
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+INT | FileCheck %s --check-prefix=STAYS -DCODE=not-quantized
// STAYS-NOT: matches no op
// STAYS:     func.func @main
// STAYS:       torch.aten.linear {{.*}}"[[CODE]]:

// A later backend does not split what an earlier one tagged.
// RUN: part-opt %s --arm-partition=tag-only --mps-partition=decompose=all --outline-partitions 2>&1 | FileCheck %s --check-prefix=WHOLE -DBACKEND=tosa

!t = !torch.vtensor<[4,4],f32>
func.func @main(%x: !t, %w: !t, %b: !torch.vtensor<[4],f32>) -> !t {
  %0 = torch.aten.linear %x, %w, %b : !t, !t, !torch.vtensor<[4],f32> -> !t loc("fc")
  return %0 : !t
}
