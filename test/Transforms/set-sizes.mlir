// RUN: part-opt %s --split-input-file --set-sizes=s0=4 | FileCheck %s

// The branches give 8 and 4 elements, and agree only on their second result.
// CHECK-LABEL: func.func @branches(
// CHECK-SAME: -> (!torch.vtensor<[?],f32>, !torch.vtensor<[4],f32>)
// CHECK: torch.aten.cat {{.*}} -> !torch.vtensor<[8],f32>
!row = !torch.vtensor<[?],f32>
func.func @branches(%x: !row, %choice: !torch.bool) -> (!row, !row) {
  %s = torch.symbolic_int "s0" {min_val = 2, max_val = 16} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0)> : !row
  %dim = torch.constant.int 0
  %y:2 = torch.prim.If %choice -> (!row, !row) {
    %pair = torch.prim.ListConstruct %x, %x : (!row, !row) -> !torch.list<vtensor>
    %long = torch.aten.cat %pair, %dim : !torch.list<vtensor>, !torch.int -> !row
    torch.prim.If.yield %long, %x : !row, !row
  } else {
    torch.prim.If.yield %x, %x : !row, !row
  }
  return %y#0, %y#1 : !row, !row
}

// -----

// The first loop keeps its size, and the second doubles it in each round.
// CHECK-LABEL: func.func @loops(
// CHECK-SAME: -> (!torch.vtensor<[4],f32>, !torch.vtensor<[?],f32>)
// CHECK: torch.aten.neg {{.*}} -> !torch.vtensor<[4],f32>
// CHECK: torch.aten.cat {{.*}} -> !torch.vtensor<[?],f32>
!row = !torch.vtensor<[?],f32>
func.func @loops(%x: !row, %rounds: !torch.int) -> (!row, !row) {
  %s = torch.symbolic_int "s0" {min_val = 2, max_val = 16} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0)> : !row
  %dim = torch.constant.int 0
  %true = torch.constant.bool true
  %steady = torch.prim.Loop %rounds, %true, init(%x) {
  ^bb0(%i: !torch.int, %y: !row):
    %next = torch.aten.neg %y : !row -> !row
    torch.prim.Loop.condition %true, iter(%next : !row)
  } : (!torch.int, !torch.bool, !row) -> !row
  %grown = torch.prim.Loop %rounds, %true, init(%x) {
  ^bb0(%i: !torch.int, %y: !row):
    %pair = torch.prim.ListConstruct %y, %y : (!row, !row) -> !torch.list<vtensor>
    %next = torch.aten.cat %pair, %dim : !torch.list<vtensor>, !torch.int -> !row
    torch.prim.Loop.condition %true, iter(%next : !row)
  } : (!torch.int, !torch.bool, !row) -> !row
  return %steady, %grown : !row, !row
}

// -----

// CHECK-LABEL: func.func @rules(
// CHECK: grid_sampler_2d{{.*}} -> !torch.vtensor<[4,3,5,7],f32>
// CHECK: _cdist_forward{{.*}} -> !torch.vtensor<[4,4],f32>
// CHECK: _pdist_forward{{.*}} -> !torch.vtensor<[6],f32>
// CHECK: _fft_r2c{{.*}} -> !torch.vtensor<[3,6],complex<f32>>
// CHECK: view_as_real{{.*}} -> !torch.vtensor<[3,6,2],f32>
// CHECK: _fft_c2r{{.*}} -> !torch.vtensor<[4,6],f32>
// CHECK: aten.rand{{.*}} -> !torch.vtensor<[4],f32>
!image = !torch.vtensor<[?,3,2,2],f32>
!grid = !torch.vtensor<[?,5,7,2],f32>
!rows = !torch.vtensor<[?,6],f32>
!waves = !torch.vtensor<[?,6],complex<f32>>
!any1 = !torch.vtensor<[?],f32>
!any2 = !torch.vtensor<[?,?],f32>
!any3 = !torch.vtensor<[?,?,?],f32>
!any4 = !torch.vtensor<[?,?,?,?],f32>
func.func @rules(%image: !image, %grid: !grid, %x: !rows) -> (!any4, !any2, !any1, !any3, !rows, !any1) {
  %s = torch.symbolic_int "s0" {min_val = 2, max_val = 16} : !torch.int
  torch.bind_symbolic_shape %image, [%s], affine_map<()[s0] -> (s0, 3, 2, 2)> : !image
  torch.bind_symbolic_shape %grid, [%s], affine_map<()[s0] -> (s0, 5, 7, 2)> : !grid
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0, 6)> : !rows
  %zero = torch.constant.int 0
  %two = torch.constant.float 2.0
  %true = torch.constant.bool true
  %none = torch.constant.none
  %count = torch.operator "torch.aten.sym_size.int"(%x, %zero) : (!rows, !torch.int) -> !torch.int
  %dims = torch.prim.ListConstruct %zero : (!torch.int) -> !torch.list<int>
  %size = torch.prim.ListConstruct %count : (!torch.int) -> !torch.list<int>
  %a = torch.operator "torch.aten.grid_sampler_2d"(%image, %grid, %zero, %zero, %true) : (!image, !grid, !torch.int, !torch.int, !torch.bool) -> !any4
  %b = torch.operator "torch.aten._cdist_forward"(%x, %x, %two, %none) : (!rows, !rows, !torch.float, !torch.none) -> !any2
  %c = torch.operator "torch.aten._pdist_forward"(%x, %two) : (!rows, !torch.float) -> !any1
  %w = torch.operator "torch.aten._fft_r2c"(%x, %dims, %zero, %true) : (!rows, !torch.list<int>, !torch.int, !torch.bool) -> !waves
  %d = torch.aten.view_as_real %w : !waves -> !any3
  %e = torch.operator "torch.aten._fft_c2r"(%w, %dims, %zero, %count) : (!waves, !torch.list<int>, !torch.int, !torch.int) -> !rows
  %f = torch.aten.rand %size, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !any1
  return %a, %b, %c, %d, %e, %f : !any4, !any2, !any1, !any3, !rows, !any1
}
