# RUN: %python %s %t %models
"""Each mistake gives one error that names it."""

import sys
from pathlib import Path

from arrays import Array, Runner, vector

runner = Runner(sys.argv[1])
refuses = runner.refuses
pair = vector("f4", 1, 2)


def module(body, name="main"):
    return f"""!t = !torch.vtensor<[2],f32>
    func.func @{name}(%x: !t) -> !t {{
      {body}
      return %y : !t
    }}"""


relu = module("%y = torch.aten.relu %x : !t -> !t")
refuses(
    "array 'input_0' is f32[3], but the function takes f32[2]",
    relu,
    [vector("f4", 1, 2, 3)],
)
refuses(
    "array 'input_0' is f64[2], but the function takes f32[2]",
    relu,
    [vector("f8", 1, 2)],
)
refuses("the input has no array 'input_0'", relu, {"x": pair})
refuses(
    "there is an array 'input_1', but the function takes 1 input", relu, [pair, pair]
)
refuses(
    "there is no function 'mian'; did you mean 'main'?", relu, [pair], "--function=mian"
)
refuses("unknown option '--expct'; did you mean '--expect'?", relu, [pair], "--expct=x")
refuses("--rtol takes a number of at least 0, not '-1'", relu, [pair], "--rtol=-1")
refuses("--opt-level takes 0 to 3, not '4'", relu, [pair], "--opt-level=4")
refuses("--output needs a value", relu, [pair], "--output")
refuses("<stdin>:1:1: error: custom op 'nonsense' is unknown", "nonsense", [pair])
refuses("there is no function to run", "module {}", [pair])
refuses(
    "there is no 'main' among the 2 functions",
    "func.func @a() { return }\nfunc.func @b() { return }",
    [],
)
refuses(
    "<stdin>:3:12: error: cannot run mine.twist.default",
    module('%y = torch.operator "torch.mine.twist"(%x) : (!t) -> !t'),
    [pair],
)
refuses(
    "'main', which is recursive", module("%y = call @main(%x) : (!t) -> !t"), [pair]
)

INDEX = """func.func @main(%x: !torch.vtensor<[2],f32>, %i: !torch.vtensor<[1],si64>)
    -> !torch.vtensor<[1],f32> {
  %0 = torch.constant.int 0
  %y = torch.aten.index_select %x, %0, %i : !torch.vtensor<[2],f32>, !torch.int,
      !torch.vtensor<[1],si64> -> !torch.vtensor<[1],f32> loc("picked")
  return %y : !torch.vtensor<[1],f32>
}"""
for index in (2, -1, 2**32):
    refuses(
        "node 'picked': cannot run aten.index_select.default: an index is out of range for a dimension of size 2",
        INDEX,
        [pair, vector("i8", index)],
    )

SORT = """func.func @main(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  %y = torch.operator "torch.aten.sort"(%x, %x, %x)
      : (!torch.vtensor<[2],f32>, !torch.vtensor<[2],f32>, !torch.vtensor<[2],f32>)
      -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
}"""
refuses("cannot run aten.sort.default: `dim` is not a constant", SORT, [pair])

GATHER = """func.func @main(%x: tensor<1x2x1xf32>, %i: tensor<1x1xi32>) -> tensor<1x1x1xf32> {
  %y = tosa.gather %x, %i : (tensor<1x2x1xf32>, tensor<1x1xi32>) -> tensor<1x1x1xf32>
  return %y : tensor<1x1x1xf32>
}"""
table = pair._replace(shape=(1, 2, 1))
refuses(
    ":2:8: error: an index is out of range", GATHER, [table, Array("i4", (1, 1), [2])]
)

DIVIDE = """func.func @main(%a: tensor<1xi32>, %b: tensor<1xi32>) -> tensor<1xi32> {
  %y = tosa.intdiv %a, %b : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}"""
refuses("integer division by zero", DIVIDE, [vector("i4", 1), vector("i4", 0)])
refuses(
    "integer division overflows", DIVIDE, [vector("i4", -(2**31)), vector("i4", -1)]
)

ASSERT = """func.func @main(%x: !torch.vtensor<[1],i1>) {
  %text = torch.constant.str "the \\"x\\" is off"
  torch.operator "torch.aten._assert_async.msg"(%x, %text)
      : (!torch.vtensor<[1],i1>, !torch.str) -> ()
  return
}"""
assert runner.outputs(ASSERT, [vector("b1", True)]) == {}
refuses('assertion failed: the "x" is off', ASSERT, [vector("b1", False)])

refuses("error: array 'input_0' is f32[2]", Path(sys.argv[2], "cnn.pt2"), [pair])
