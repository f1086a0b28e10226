// Executor nests the call of an earlier partition, and leaves weights outside.
// RUN: part-opt %s --custom-partition='backend=demo ops=aten.mm,aten.add.Tensor compile-specs={max_value=4}' \
// RUN:   --executor-partition | FileCheck %s
// CHECK:      func.func @main
// CHECK-NEXT:   %[[B:.*]] = torch.vtensor.literal
// CHECK-NEXT:   call @executor_0(%arg0, %[[B]])
// CHECK-NEXT:   return
// CHECK:      func.func private @demo_0{{.*}}part.compile_specs = {{\[\[}}"max_value", "4"]], part.tag = "tag0"
// CHECK:        torch.aten.mm
// CHECK:        torch.vtensor.literal
// CHECK:        torch.aten.add.Tensor
// CHECK:      func.func private @executor_0{{.*}}part.tag = "tag1"
// CHECK-NOT:    torch.vtensor.literal
// CHECK:        torch.aten.sub.Tensor
// CHECK-NEXT:   call @demo_0
// CHECK:        torch.aten.cat
// CHECK:        torch.aten.arange

// Any other backend leaves the earlier call, and its weight, alone.
// RUN: part-opt %s --custom-partition='backend=first ops=aten.mm,aten.add.Tensor' \
// RUN:   --custom-partition='backend=all ops=*' | FileCheck %s --check-prefix=FLAT
// FLAT:      func.func @main
// FLAT-NEXT:   call @all_0
// FLAT-NEXT:   call @first_0
// FLAT-NEXT:   call @all_1
// FLAT-NEXT:   return

// An op moves with its bodies and its callees.
// RUN: part-opt %models/cond.pt2 --executor-partition=require-full | FileCheck %s --check-prefix=BODY -DOP=If
// RUN: part-opt %models/while_loop.pt2 --executor-partition=require-full | FileCheck %s --check-prefix=BODY -DOP=Loop
// BODY:     func.func private @executor_0
// BODY:       torch.prim.[[OP]]
// BODY-NOT: @executor_1

// It takes the casts around a lowered partition too.
// RUN: part-opt %models/classifier.pt2 --arm-partition --lower-to-tosa --executor-partition | FileCheck %s --check-prefix=CASTS
// CASTS:     func.func @main
// CASTS-NOT:   torch_c
// CASTS:     func.func private @executor_0
// CASTS:       torch_c.to_builtin_tensor

!t = !torch.vtensor<[2,2],f32>
func.func @main(%x: !t) -> (!torch.vtensor<[4,2],f32>, !torch.vtensor<[1],si64>) {
  %none = torch.constant.none
  %zero = torch.constant.int 0
  %one = torch.constant.int 1
  %b = torch.vtensor.literal(dense<1.0> : tensor<2x2xf32>) : !t
  %0 = torch.aten.sub.Tensor %x, %b, %one : !t, !t, !torch.int -> !t
  %1 = torch.aten.mm %0, %x : !t, !t -> !t
  %2 = torch.aten.add.Tensor %1, %b, %one : !t, !t, !torch.int -> !t
  %both = torch.prim.ListConstruct %2, %x : (!t, !t) -> !torch.list<vtensor>
  %3 = torch.aten.cat %both, %zero : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[4,2],f32>
  %4 = torch.aten.arange %one, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[1],si64>
  return %3, %4 : !torch.vtensor<[4,2],f32>, !torch.vtensor<[1],si64>
}
