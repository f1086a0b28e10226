// RUN: part-opt %s --cse | FileCheck %s

!l = !torch.list<int>
// CHECK-LABEL: @changes
// CHECK-COUNT-2: torch.prim.ListConstruct
// CHECK:         torch.aten.len.t
// CHECK-NEXT:    torch.aten.append.t
// CHECK-NEXT:    torch.aten.len.t
func.func @changes() -> (!torch.int, !torch.int, !l) {
  %one = torch.constant.int 1
  %list = torch.prim.ListConstruct %one : (!torch.int) -> !l
  %other = torch.prim.ListConstruct %one : (!torch.int) -> !l
  %before = torch.aten.len.t %list : !l -> !torch.int
  %same = torch.aten.append.t %list, %one : !l, !torch.int -> !l
  %after = torch.aten.len.t %list : !l -> !torch.int
  return %before, %after, %other : !torch.int, !torch.int, !l
}

// CHECK-LABEL: @stays
// CHECK:         %[[N:.*]] = torch.aten.len.t
// CHECK-NEXT:    return %[[N]], %[[N]]
func.func @stays() -> (!torch.int, !torch.int) {
  %one = torch.constant.int 1
  %a = torch.prim.ListConstruct %one : (!torch.int) -> !l
  %b = torch.prim.ListConstruct %one : (!torch.int) -> !l
  %0 = torch.aten.len.t %a : !l -> !torch.int
  %1 = torch.aten.len.t %b : !l -> !torch.int
  return %0, %1 : !torch.int, !torch.int
}
