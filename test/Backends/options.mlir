// The options that all partition passes share.

// RUN: part-opt %s --mps-partition='compile-specs={k=v},{k2=a b},{flag},{list=1,2},{eq=a=b}' | FileCheck %s --check-prefix=SPECS
// SPECS: part.compile_specs = {{\[\[}}"k", "v"], ["k2", "a b"], ["flag", ""], ["list", "1,2"], ["eq", "a=b"]]

// Tagging keeps the order of the ops, and outlining later gives the same module.
// RUN: part-opt %s --arm-partition=tag-only | FileCheck %s --check-prefix=TAGS
// TAGS:     module attributes {part.partitions = {tag0 = {backend = "tosa", compile_specs = {{.*}}, tag1 = {backend = "tosa"
// TAGS:     torch.vtensor.literal{{.*}}part.tag = "tag0"
// TAGS:     torch.aten.mm {{.*}}part.tag = "tag0"
// TAGS:     torch.aten.atan2 {{.*}}part.refused
// TAGS:     torch.aten.relu {{.*}}part.tag = "tag1"
// TAGS-NOT: func.func
// RUN: part-opt %s --arm-partition=tag-only --outline-partitions -o %t.steps
// RUN: part-opt %s --arm-partition -o %t.once
// RUN: diff %t.steps %t.once

// DEFINE: %{host} = --partition-report='format=json file=-' -o /dev/null 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=warning
// HOST:      "host": [
// HOST:      {"name": "[[NAME]]", {{.*}}"code": "[[CODE]]", "message": "[[TEXT]]"
// RUN: part-opt %s --arm-partition=op-types-to-skip=aten.relu.default %{host} -DNAME=relu -DCODE=skipped -DTEXT="op-types-to-skip has 'aten.relu.default'"
// RUN: part-opt %s --mps-partition=op-types-to-skip=torch.aten.relu %{host} -DNAME=relu -DCODE=skipped -DTEXT="op-types-to-skip has 'torch.aten.relu'"
// RUN: part-opt %s --mps-partition=op-types-to-skip=aten.permute_copy.default %{host} -DNAME=permute -DCODE=skipped -DTEXT="op-types-to-skip has 'aten.permute_copy.default'"
// RUN: part-opt %s --neuropilot-partition=op-names-to-skip=tanh %{host} -DNAME=tanh -DCODE=skipped -DTEXT="op-names-to-skip has 'tanh'"
// RUN: part-opt %s --executor-partition=modules-to-skip=layers.1 %{host} -DNAME=relu -DCODE=skipped -DTEXT="modules-to-skip has 'layers.1'"
// RUN: part-opt %s --executor-partition='modules-to-skip=layers.*.act' %{host} -DNAME=tanh -DCODE=skipped -DTEXT="modules-to-skip has 'layers.*.act'"
// RUN: part-opt %s --arm-partition=min-ops=2 %{host} -DNAME=mm -DCODE=too-small -DTEXT="its partition has 1 op, and min-ops is 2"
// The one product outweighs the three small ops.
// RUN: part-opt %s --arm-partition=max-partitions=1 %{host} -DNAME=relu -DCODE=too-many -DTEXT="its partition is number 2 of 2 by work, and max-partitions is 1"

// A module's entry does not cover one whose name only starts the same.
// RUN: part-opt %s --executor-partition=modules-to-skip=layers.1 | FileCheck %s --check-prefix=PREFIX
// PREFIX: func.func private @executor_1
// PREFIX:   torch.aten.tanh

// RUN: part-opt %s --mps-partition='op-types-to-skip=aten.rellu.default op-names-to-skip=tahn modules-to-skip=layer.10' \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: warning: op-types-to-skip: 'aten.rellu.default' matches no op; the nearest is 'aten.relu.default'
// TYPO: warning: op-names-to-skip: 'tahn' matches no op; the nearest is 'tanh'
// TYPO: warning: modules-to-skip: 'layer.10' matches no op; the nearest is 'layers.10'

// DEFINE: %{fails} = not part-opt %s 2>&1 >/dev/null
// DEFINE: %{with} = FileCheck %s --check-prefix=ERROR --implicit-check-not=error
// ERROR: options.mlir: error: [[TEXT]]
// RUN: %{fails} --mps-partition=decompose=some | %{with} -DTEXT="decompose is 'some', and must be none, on-demand or all"
// RUN: %{fails} --mps-partition='compile-specs={=v}' | %{with} -DTEXT="compile-specs: '=v' has no key"
// RUN: %{fails} --custom-partition=backend=x | %{with} -DTEXT="--custom-partition needs ops= or ops-file="
// RUN: %{fails} --custom-partition='backend=../x ops=*' | %{with} -DTEXT="backend is '../x'"
// RUN: %{fails} --arm-partition=require-full | FileCheck %s --check-prefix=FULL
// FULL:      error: require-full: tosa leaves 1 op on the host:
// FULL-NEXT:   aten.atan2.default at angle: unsupported-op:
// RUN: part-opt %s --arm-partition --executor-partition=require-full -o /dev/null

!t = !torch.vtensor<[8,8],f32>
func.func @main(%x: !t) -> !t {
  %zero = torch.constant.int 0
  %one = torch.constant.int 1
  %dims = torch.prim.ListConstruct %one, %zero : (!torch.int, !torch.int) -> !torch.list<int>
  %w = torch.vtensor.literal(dense<1.0> : tensor<8x8xf32>) : !t
  %0 = torch.aten.mm %x, %w : !t, !t -> !t loc("mm"("layers.0.proj"))
  %1 = torch.aten.atan2 %0, %x : !t, !t -> !t loc("angle")
  %2 = torch.aten.relu %1 : !t -> !t loc("relu"("layers.1.act"))
  %3 = torch.aten.tanh %2 : !t -> !t loc("tanh"("layers.10.act"))
  %4 = torch.aten.permute %3, %dims : !t, !torch.list<int> -> !t loc("permute")
  return %4 : !t
}
