// Each form of torch-mlir's syntax prints as it is written here, also after a
// trip through the generic form and through bytecode.
// RUN: grep -v '^//' %s > %t
// RUN: part-opt --mlir-print-local-scope %s | diff -B %t -
// RUN: part-opt %s --mlir-print-op-generic | part-opt --mlir-print-local-scope | diff -B %t -
// RUN: part-opt %s --emit-bytecode | part-opt --mlir-print-local-scope --mlir-print-debuginfo=false | diff -B %t -
module {
  func.func @constants() {
    %none = torch.constant.none
    %int-1 = torch.constant.int -1
    %float5.000000e-01 = torch.constant.float 5.000000e-01
    %float-Inf = torch.constant.float 0xFFF0000000000000
    %true = torch.constant.bool true
    %str = torch.constant.str "a\22b"
    %cpu = torch.constant.device "cpu"
    %0 = torch.vtensor.literal(dense<[1, 2]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
    %1 = torch.vtensor.literal(dense_resource<__elided__> : tensor<9xf32>) : !torch.vtensor<[9],f32>
    %2 = torch.tensor.literal(dense<1.000000e+00> : tensor<f32>) : !torch.tensor
    return
  }
  func.func @containers(%arg0: !torch.int, %arg1: !torch.str) {
    %0 = torch.prim.ListConstruct %arg0, %arg0 : (!torch.int, !torch.int) -> !torch.list<int>
    %1:2 = torch.prim.ListUnpack %0 : !torch.list<int> -> !torch.int, !torch.int
    %2 = torch.prim.TupleConstruct %arg0, %arg1 : !torch.int, !torch.str -> !torch.tuple<int, str>
    %3:2 = torch.prim.TupleUnpack %2 : !torch.tuple<int, str> -> !torch.int, !torch.str
    %4 = torch.prim.DictConstruct keys(%arg1 : !torch.str) values(%arg0 : !torch.int) -> !torch.dict<str, int>
    %5 = torch.derefine %arg0 : !torch.int to !torch.optional<int>
    %6 = torch.aten.format(%arg1, %arg0) : !torch.str, !torch.int -> !torch.str
    torch.prim.Print(%6) : !torch.str
    return
  }
  func.func @tensors(%arg0: !torch.tensor<[?,2],f32>) {
    %0 = torch.copy.to_vtensor %arg0 : !torch.vtensor<[?,2],f32>
    %1 = torch.symbolic_int "s0" {min_val = 1, max_val = 9} : !torch.int
    torch.bind_symbolic_shape %0, [%1], affine_map<()[s0] -> (s0 * 2, 2)> : !torch.vtensor<[?,2],f32>
    %2 = torch.aten.relu %0 {part.note = 1 : i64} : !torch.vtensor<[?,2],f32> -> !torch.vtensor<*,f32>
    %3 = torch.tensor_static_info_cast %2 : !torch.vtensor<*,f32> to !torch.vtensor<[?,2],f32>
    %4 = torch.operator "torch.mine.op"(%3) : (!torch.vtensor<[?,2],f32>) -> !torch.vtensor<[3],unk>
    %5 = torch.aten.op_of_a_later_release %4 : !torch.vtensor<[3],unk> -> !torch.vtensor
    "torch.name that needs quotes"() : () -> ()
    %6 = torch.copy.to_tensor %5 : !torch.tensor
    torch.overwrite.tensor.contents %3 overwrites %arg0 : !torch.vtensor<[?,2],f32>, !torch.tensor<[?,2],f32>
    return
  }
  func.func @regions(%arg0: !torch.bool, %arg1: !torch.int) {
    torch.runtime.assert %arg0, "must hold"
    %0 = torch.prim.If %arg0 -> (!torch.int) {
      torch.prim.If.yield %arg1 : !torch.int
    } else {
      torch.prim.If.yield %arg1 : !torch.int
    }
    %1 = torch.prim.Loop %arg1, %arg0, init(%0) {
    ^bb0(%arg2: !torch.int, %arg3: !torch.int):
      torch.prim.Loop.condition %arg0, iter(%arg2 : !torch.int)
    } : (!torch.int, !torch.bool, !torch.int) -> !torch.int
    %2 = torch.operator "torch.mine.map"(%1) : (!torch.int) -> !torch.int {
    ^bb0(%arg2: !torch.int):
      torch.operator_terminator %arg2 : !torch.int
    }
    %3 = torch.shape.calculate {
      torch.shape.calculate.yield %2 : !torch.int
    } shapes {
      torch.shape.calculate.yield.shapes %2 : !torch.int
    } : !torch.int
    return
  }
  func.func @conversions(%arg0: tensor<2xi8>, %arg1: i64) {
    %0 = torch_c.from_builtin_tensor %arg0 : tensor<2xi8> -> !torch.vtensor<[2],si8>
    %1 = torch_c.to_builtin_tensor %0 : !torch.vtensor<[2],si8> -> tensor<2xi8>
    %2 = torch_c.from_i64 %arg1
    %3 = torch_c.to_i64 %2
    return
  }
  func.func private @types(!torch.vtensor<[],complex<f32>>, !torch.vtensor<[2],!torch.qint8>, !torch.vtensor<[2],!torch.str>, !torch.list<optional<vtensor<[1],bf16>>>, !torch.union<float, int>, !torch.tuple<>, !torch.Generator)
}
