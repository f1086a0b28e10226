// Every spelling of an op matches it, and an op list may be saved in any usual way.
// RUN: part-opt %s --custom-partition='backend=x require-full ops=aten.view.default,aten.mul.Scalar,aten._to_copy.default' -o %t.want
// RUN: part-opt %s --custom-partition='backend=x ops=torch.aten.view,aten.mul.Tensor,torch.aten._to_copy' | diff - %t.want
// RUN: part-opt %s --custom-partition='backend=x ops=view_copy,aten::mul.Tensor,_to_dim_order_copy' | diff - %t.want
// RUN: part-opt %s --custom-partition='backend=x ops=aten.*' | diff - %t.want
// RUN: printf '\xef\xbb\xbf# ops\r\n\r\naten.view_copy.default  \r\n  torch.ops.aten.mul.Tensor\ta note\r\n' > %t.txt
// RUN: printf 'dim_order_ops._to_dim_order_copy.default # a cast' >> %t.txt
// RUN: part-opt %s --custom-partition='backend=x ops-file=%t.txt' | diff - %t.want
// RUN: %python -c "import sys; sys.stdout.buffer.write(open(r'%t.txt', encoding='utf-8-sig').read().encode('utf-16'))" > %t.utf16
// RUN: part-opt %s --custom-partition='backend=x ops-file=%t.utf16' | diff - %t.want

// RUN: printf 'aten.view.default\n{"ops": 1}\n' > %t.json
// RUN: not part-opt %s --custom-partition='backend=x ops-file=%t.json' 2>&1 | FileCheck %s
// CHECK: .json:2: error: an op list is {{.*}}one op name a line

!t = !torch.vtensor<[4],f32>
func.func @main(%x: !t) -> !torch.vtensor<[4],f16> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %four = torch.constant.int 4
  %half = torch.constant.int 5
  %size = torch.prim.ListConstruct %four : (!torch.int) -> !torch.list<int>
  %0 = torch.aten.view %x, %size : !t, !torch.list<int> -> !t
  %1 = torch.aten.mul.Scalar %0, %four : !t, !torch.int -> !t
  %2 = torch.aten._to_copy %1, %half, %none, %none, %none, %false, %none : !t, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[4],f16>
  return %2 : !torch.vtensor<[4],f16>
}
