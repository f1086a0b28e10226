// Mistakes in options and op lists are named, with the nearest right thing.

// DEFINE: %{fails} = not part-opt %s -o /dev/null 2>&1
// DEFINE: %{with} = FileCheck %s --check-prefix=ERROR --implicit-check-not=Options-Parser
// ERROR: [[TEXT]]
// RUN: %{fails} --arm-partition=tosa_spec=X | %{with} -DTEXT="--arm-partition: no such option tosa_spec; the nearest is 'tosa-spec'"
// RUN: %{fails} --arm-partition=tosa-spec= | %{with} -DTEXT="--arm-partition: tosa-spec has no value"
// RUN: %{fails} --arm-partition='tosa-spec="" tag-only' | %{with} -DTEXT="tosa-spec has no value"
// RUN: %{fails} --partition-report=file= | %{with} -DTEXT="file has no value"
// RUN: %{fails} --mps-partition='compile-specs={a=b' | %{with} -DTEXT="compile-specs has a brace without its pair in '{a=b'"
// RUN: %{fails} --mps-partition='compile-specs=a=b}' | %{with} -DTEXT="a brace without its pair"
// RUN: %{fails} --mps-partition=min-ops=two | %{with} -DTEXT="--mps-partition: min-ops is 'two', and must be a whole number"
// RUN: %{fails} --mps-partition=min-ops=-1 | %{with} -DTEXT="min-ops is '-1'"
// RUN: %{fails} --mps-partition=tag-only=yes | %{with} -DTEXT="tag-only is 'yes', and must be true or false"
// RUN: %{fails} --partition-report='file=my report' | %{with} -DTEXT="A value with a space needs braces"
// RUN: %{fails} --outline-partitions=all | %{with} -DTEXT="--outline-partitions: no such option all; the pass has none"
// RUN: %{fails} --custom-partition=ops=, | %{with} -DTEXT="needs ops= or ops-file="

// A printed pipeline spells out empty values, and reads back.
// RUN: part-opt %s --arm-partition --partition-report --dump-pass-pipeline -o %t.want 2>%t.pipeline
// RUN: sed -n '/^builtin.module(/,/^)/p' %t.pipeline | tr -d '\n' | sed -E 's/, *prepare-output//; s/^/--pass-pipeline=/' > %t.flag
// RUN: FileCheck %s --check-prefix=PRINTED < %t.flag
// PRINTED: tosa-spec={{[ }]}}
// RUN: xargs -0 part-opt %s < %t.flag | diff - %t.want

// RUN: printf 'aten.rleu.default\naten.relu.Tensor\nrelu\nexir_ops.edge.aten.relu.default\natne.relu.default\naten.add\naten.sigmiod.default\narith.adddi\naten.rleu*\n' > %t.bad
// RUN: part-opt %s --custom-partition=ops-file=%t.bad -o /dev/null 2>&1 | FileCheck %s --check-prefix=LIST
// RUN: part-opt %s --neuropilot-partition=ops-file=%t.bad -o /dev/null 2>&1 | FileCheck %s --check-prefix=LIST
// LIST:      .bad:1: warning: op list: 'aten.rleu.default' matches no op; the nearest is 'aten.relu.default'
// LIST-NEXT: .bad:2: {{.*}} the nearest is 'aten.relu.default'
// LIST-NEXT: .bad:3: {{.*}} the nearest is 'aten.relu.default'
// LIST-NEXT: .bad:4: {{.*}} the nearest is 'aten.relu.default'
// LIST-NEXT: .bad:5: {{.*}} the nearest is 'aten.relu.default'
// LIST-NEXT: .bad:6: {{.*}} the nearest is 'aten.add.Tensor'
// LIST-NEXT: .bad:7: {{.*}} the nearest is 'aten.sigmoid.default'
// LIST-NEXT: .bad:8: {{.*}} the nearest is 'arith.addi'
// LIST-NEXT: .bad:9: {{.*}} 'aten.rleu*' matches no op
// RUN: part-opt %s --custom-partition=ops=aten.rleu -o /dev/null 2>&1 | %{with} -DTEXT="warning: op list: 'aten.rleu' matches no op"
// RUN: echo '# nothing' > %t.empty
// RUN: part-opt %s --neuropilot-partition=ops-file=%t.empty -o /dev/null 2>&1 | %{with} -DTEXT=".empty' names no op"

// An op that this model merely lacks is no mistake.
// RUN: part-opt %s --custom-partition='ops=aten.tanh,view_copy,_to_dim_order_copy,aten.conv*,torch.aten.conv*,my.op,arith.muli,linalg.matmul,higher_order.cond,aten.add,aten.add.Tensor,aten.slice.Scalar,aten.slice.Tensor' -o /dev/null 2>&1 | count 0

// A name breaks no line, and is not cut at a null byte.
// RUN: %{fails} --arm-partition=require-full | %{with} -DTEXT='aten.lgamma.default at line\x0Abreak\x00kept: unsupported-op'
// RUN: part-opt %s --arm-partition=op-names-to-skip=line-break -o /dev/null 2>&1 | %{with} -DTEXT='line\x0Abreak\x00kept'

// The file's extension chooses the report's format, unless that is given.
// RUN: part-opt %s --partition-report=file=%t.HTML --partition-report=file=%t.json --partition-report='file=%t.text.json format=text' -o /dev/null
// RUN: cat %t.HTML | %{with} -DTEXT='<!DOCTYPE html>'
// RUN: %python -m json.tool %t.json > /dev/null
// RUN: cat %t.text.json | %{with} -DTEXT='0 of 4 ops delegated'

!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t, %n: i32) -> (!t, i32) {
  %one = torch.constant.int 1
  %0 = torch.aten.relu %x : !t -> !t
  %1 = torch.aten.add.Tensor %0, %x, %one : !t, !t, !torch.int -> !t
  %2 = torch.aten.lgamma %1 : !t -> !t loc("line\0Abreak\00kept")
  %3 = arith.addi %n, %n : i32
  return %2, %3 : !t, i32
}
