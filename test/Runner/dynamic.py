# RUN: %python %s %t
"""Sizes that depend on the inputs' shapes or contents, scalars, and state."""

import sys

from arrays import Array, Runner, vector

runner = Runner(sys.argv[1])

HALVES = """!v = !torch.vtensor<[?],f32>
!m = !torch.vtensor<[?,2],f32>
func.func @main(%x: !v, %y: !v) -> (!m, !torch.int) {
  %n = torch.symbolic_int "n" {min_val = 2, max_val = 3} : !torch.int
  torch.bind_symbolic_shape %x, [%n], affine_map<()[s0] -> (s0 * 2)> : !v
  torch.bind_symbolic_shape %y, [%n], affine_map<()[s0] -> (s0)> : !v
  %0 = torch.constant.int 0
  %2 = torch.constant.int 2
  %size = torch.aten.size.int %x, %0 : !v, !torch.int -> !torch.int
  %half = torch.aten.floordiv.int %size, %2 : !torch.int, !torch.int -> !torch.int
  %many = torch.aten.ge.int %half, %2 : !torch.int, !torch.int -> !torch.bool
  %text = torch.constant.str "n >= 2"
  torch.operator "torch.aten._assert_scalar"(%many, %text) : (!torch.bool, !torch.str) -> ()
  %shape = torch.prim.ListConstruct %half, %2 : (!torch.int, !torch.int) -> !torch.list<int>
  %rows = torch.aten.view %x, %shape : !v, !torch.list<int> -> !m
  return %rows, %half : !m, !torch.int
}"""


def count(n):
    return vector("f4", *range(n))


inputs = {"input_0": count(4), "input_1": count(2)}
inputs |= {"alt_input_0": count(6), "alt_input_1": count(3)}
assert runner.outputs(HALVES, inputs) == {
    "output_0": count(4)._replace(shape=(2, 2)),
    "output_1": Array("i8", (), [2]),
    "alt_output_0": count(6)._replace(shape=(3, 2)),
    "alt_output_1": Array("i8", (), [3]),
}
runner.refuses("it must be 2 * n + 0", HALVES, [count(5), count(2)])
runner.refuses("n must be from 2 to 3, not 4", HALVES, [count(8), count(4)])
runner.refuses("an earlier size made n 2", HALVES, [count(4), count(3)])
runner.refuses("assertion failed: n >= 2", HALVES, [count(2), count(1)])

CONTENTS = """!v = !torch.vtensor<[4],f32>
!b = !torch.vtensor<[4],i1>
!s = !torch.vtensor<[],si64>
!d = !torch.vtensor<[?],f32>
!places = !torch.vtensor<[?,1],si64>
func.func @main(%x: !v, %limit: !torch.float) -> (!d, !places, !d) {
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %none = torch.constant.none
  %mask = torch.aten.gt.Scalar %x, %limit : !v, !torch.float -> !b
  %chosen = torch.aten.masked_select %x, %mask : !v, !b -> !d
  %places = torch.aten.nonzero %mask : !b -> !places
  %sum = torch.aten.sum %mask, %none : !b, !torch.none -> !s
  %n = torch.aten.item %sum : !s -> !torch.int
  %first = torch.aten.slice.Tensor %x, %0, %0, %n, %1
      : !v, !torch.int, !torch.int, !torch.int, !torch.int -> !d
  return %chosen, %places, %first : !d, !places, !d
}"""
x = vector("f4", 1, 7, 2, 9)
assert list(runner.outputs(CONTENTS, [x, Array("f8", (), [2.5])]).values()) == [
    vector("f4", 7, 9),
    Array("i8", (2, 1), [1, 3]),
    vector("f4", 1, 7),
]
outputs = runner.outputs(CONTENTS, [x, Array("f8", (), [99])])
assert [array.shape for array in outputs.values()] == [(0,), (0, 1), (0,)]

STATE = """!v = !torch.vtensor<[2],f32>
!m = !torch.tensor<[2],f32>
func.func @main(%x: !m, %total: !m {part.buffer = "sums.total",
                part.initial = dense<[10.0, 20.0]> : tensor<2xf32>}) -> !v {
  %1 = torch.constant.int 1
  %step = torch.copy.to_vtensor %x : !v
  %old = torch.copy.to_vtensor %total : !v
  %new = torch.aten.add.Tensor %old, %step, %1 : !v, !v, !torch.int -> !v
  torch.overwrite.tensor.contents %new overwrites %total : !v, !m
  torch.overwrite.tensor.contents %old overwrites %x : !v, !m
  %again = torch.copy.to_vtensor %total : !v
  return %again : !v
}"""
step = vector("f4", 1, 2)
assert runner.outputs(STATE, [step]) == {
    "output_0": vector("f4", 11, 22),
    "state_input_0": vector("f4", 10, 20),
    "state_sums.total": vector("f4", 11, 22),
}
outputs = runner.outputs(STATE, {"input_0": step, "initial_sums.total": step})
assert outputs["state_sums.total"] == vector("f4", 2, 4)

TOSA = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = tosa.add %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""
for level in "0123":
    outputs = runner.outputs(TOSA, [step], f"--opt-level={level}")
    assert outputs == {"output_0": vector("f4", 2, 4)}
