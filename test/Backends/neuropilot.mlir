// RUN: part-opt %s --neuropilot-partition | FileCheck %s
// CHECK:      func.func @main
// CHECK:        call @neuropilot_0
// CHECK-NEXT:   torch.aten.sigmoid {{.*}}is not in the built-in op list, which is inferred; ops-file= replaces it
// CHECK-NEXT:   torch.aten._to_copy
// CHECK:      func.func private @neuropilot_0
// CHECK:        torch.aten.pixel_shuffle
// CHECK:        torch.aten.upsample_nearest2d.vec
// CHECK:        torch.aten.upsample_bilinear2d.vec

// A file replaces the list, and a preserved op that it lacks is split.
// RUN: printf 'aten.sigmoid.default\naten._to_copy.default\nview_copy\npermute_copy\naten.clone\n' > %t.txt
// RUN: part-opt %s --neuropilot-partition=ops-file=%t.txt | FileCheck %s --check-prefix=FILE --implicit-check-not=aten.pixel_shuffle
// FILE: func.func @main
// FILE:   torch.aten.upsample_nearest2d.vec {{.*}}is not in the op list"
// FILE:   torch.aten._to_copy {{.*}}whatever the op list says
// FILE: func.func private @neuropilot_1
// FILE:   torch.aten.sigmoid

// RUN: not part-opt %s --neuropilot-partition=ops-file=%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot read the op list '{{.*}}.missing': No such file

// RUN: part-opt --help | FileCheck %s --check-prefix=HELP
// HELP:      --neuropilot-partition
// HELP-NEXT: inferred

!t = !torch.vtensor<[1,1,2,2],f32>
func.func @main(%x: !torch.vtensor<[1,4,1,1],f32>) -> !torch.vtensor<[1,1,2,2],f16> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %two = torch.constant.int 2
  %half = torch.constant.int 5
  %size = torch.prim.ListConstruct %two, %two : (!torch.int, !torch.int) -> !torch.list<int>
  %0 = torch.aten.pixel_shuffle %x, %two : !torch.vtensor<[1,4,1,1],f32>, !torch.int -> !t
  %1 = torch.aten.upsample_nearest2d.vec %0, %size, %none : !t, !torch.list<int>, !torch.none -> !t
  %2 = torch.aten.upsample_bilinear2d.vec %1, %size, %false, %none : !t, !torch.list<int>, !torch.bool, !torch.none -> !t
  %3 = torch.aten.sigmoid %2 : !t -> !t
  %4 = torch.aten._to_copy %3, %half, %none, %none, %none, %false, %none : !t, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[1,1,2,2],f16>
  return %4 : !torch.vtensor<[1,1,2,2],f16>
}
