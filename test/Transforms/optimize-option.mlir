// `optimize` is on unless it is turned off, and a printed pipeline keeps that.
// DEFINE: %{spec} = tosa-spec=TOSA-1.1+FP+shape
// RUN: part-opt %s --arm-partition=%{spec} | FileCheck %s --check-prefix=ON
// RUN: part-opt %s --arm-partition='%{spec} optimize' | FileCheck %s --check-prefix=ON
// RUN: part-opt %s --arm-partition='%{spec} optimize decompose=none' | FileCheck %s --check-prefix=ON
// RUN: part-opt %s --arm-partition='%{spec} optimize=false' | FileCheck %s --check-prefix=OFF
// RUN: not part-opt %s --arm-partition=optimize=yes 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: --arm-partition: optimize is 'yes', and must be true or false

// DEFINE: %{reprint} = --dump-pass-pipeline -o /dev/null 2>&1 \
// DEFINE:   | tr -d '\n' | sed -E 's/^.*builtin.module/--pass-pipeline=builtin.module/; s/, *prepare-output//' \
// DEFINE:   | xargs -0 part-opt %s
// RUN: part-opt %s --arm-partition=%{spec} %{reprint} | FileCheck %s --check-prefix=ON
// RUN: part-opt %s --arm-partition='%{spec} optimize=false' %{reprint} | FileCheck %s --check-prefix=OFF

// OFF: torch.aten.size.int
// ON-NOT: torch.aten.size.int
// ON:     torch.constant.int -1
// ON-NOT: torch.aten.size.int
func.func @main(%x: !torch.vtensor<[?,2,3],f32>) -> !torch.vtensor<[?,6],f32> {
  %zero = torch.constant.int 0
  %six = torch.constant.int 6
  %n = torch.aten.size.int %x, %zero : !torch.vtensor<[?,2,3],f32>, !torch.int -> !torch.int
  %sizes = torch.prim.ListConstruct %n, %six : (!torch.int, !torch.int) -> !torch.list<int>
  %0 = torch.aten.view %x, %sizes : !torch.vtensor<[?,2,3],f32>, !torch.list<int> -> !torch.vtensor<[?,6],f32>
  %1 = torch.aten.relu %0 : !torch.vtensor<[?,6],f32> -> !torch.vtensor<[?,6],f32>
  return %1 : !torch.vtensor<[?,6],f32>
}
