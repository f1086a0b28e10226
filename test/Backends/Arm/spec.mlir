// Equal specs are spelt alike, and that spelling parses.
// RUN: part-opt %s --arm-partition | FileCheck %s -DSPEC=TOSA-1.0+INT+FP
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0.1+8k+bf16+FP | FileCheck %s -DSPEC=TOSA-1.0+FP+bf16+8k
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.0+FP+bf16+8k | FileCheck %s -DSPEC=TOSA-1.0+FP+bf16+8k
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-1.1+FP+INT+int64+cf | FileCheck %s -DSPEC=TOSA-1.1+INT+FP+cf+int64
// RUN: part-opt %s --arm-partition=tosa-spec=TOSA-0.80.0+MI+8k | FileCheck %s -DSPEC=TOSA-0.80+MI+8k
// RUN: part-opt %s --arm-partition='compile-specs={tosa_spec=TOSA-1.0+FP}' | FileCheck %s -DSPEC=TOSA-1.0+FP
// RUN: part-opt %s --arm-partition='compile-specs={tosa_version=TOSA-0.80+MI},{tosa_version=x}' | FileCheck %s -DSPEC=TOSA-0.80+MI
// RUN: part-opt %s --arm-partition='tosa-spec=TOSA-1.0+FP+INT compile-specs={tosa_spec=TOSA-1.0+INT+FP}' | FileCheck %s -DSPEC=TOSA-1.0+INT+FP
// CHECK: func.func private @tosa_0{{.*}}["tosa_spec", "[[SPEC]]"]]

// DEFINE: %{fails} = not part-opt %s 2>&1 >/dev/null
// DEFINE: %{with} = FileCheck %s --check-prefix=ERROR --implicit-check-not=error
// RUN: %{fails} --arm-partition=tosa-spec=1.0+FP | %{with} -DTEXT="unknown TOSA spec '1.0+FP': a spec looks like"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-2.0+FP | %{with} -DTEXT="the versions are 0.80, 1.0 and 1.1"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-1.0 | %{with} -DTEXT="it needs +INT, +FP or both"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-1.0+fp | %{with} -DTEXT="has no 'fp', only +INT +FP"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-1.0+FP+int64 | %{with} -DTEXT="has no 'int64'"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-1.0+INT+bf16 | %{with} -DTEXT="+bf16 needs +FP"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-0.80+BI+MI | %{with} -DTEXT="exactly one of +BI and +MI"
// RUN: %{fails} --arm-partition=tosa-spec=TOSA-0.80+BI+u55+u55 | %{with} -DTEXT="+u55 is given twice"
// RUN: %{fails} --arm-partition='tosa-spec=TOSA-1.0+FP compile-specs={tosa_spec=TOSA-1.0+INT}' | %{with} -DTEXT="conflicts with tosa-spec=TOSA-1.0+FP"
// RUN: %{fails} --arm-partition='compile-specs={tosa_spec=TOSA-1.0+FP},{tosa_spec=TOSA-1.0+FP}' | %{with} -DTEXT="tosa_spec is given twice"
// RUN: %{fails} --arm-partition='quantize-io compile-specs={quantize_io=False}' | %{with} -DTEXT="conflicts with quantize-io"
// ERROR: spec.mlir: error: {{.*}}[[TEXT]]

!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t) -> !t {
  %0 = torch.aten.relu %x : !t -> !t
  %1 = torch.aten.atan2 %0, %0 : !t, !t -> !t
  return %1 : !t
}
