# RUN: %python %s %t
"""Loops, the stretches of TOSA within them, and when the interpreter frees tensors."""

import resource
import sys

from arrays import Array, Runner, vector

runner = Runner(sys.argv[1])

# Each round doubles the length, and hands the numbers to TOSA to be doubled.
GROWS = """!v = !torch.vtensor<[?],f32>
func.func @main(%x: !v, %rounds: !torch.int) -> !v {
  %true = torch.constant.bool true
  %0 = torch.constant.int 0
  %all = torch.prim.Loop %rounds, %true, init(%x) {
  ^bb0(%round: !torch.int, %old: !v):
    %plain = torch_c.to_builtin_tensor %old : !v -> tensor<?xf32>
    %twice = tosa.add %plain, %plain : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %back = torch_c.from_builtin_tensor %twice : tensor<?xf32> -> !v
    %both = torch.prim.ListConstruct %old, %back : (!v, !v) -> !torch.list<vtensor>
    %new = torch.aten.cat %both, %0 : !torch.list<vtensor>, !torch.int -> !v
    torch.prim.Loop.condition %true, iter(%new : !v)
  } : (!torch.int, !torch.bool, !v) -> !v
  return %all : !v
}"""
for rounds, wanted in enumerate([[1], [1, 2], [1, 2, 2, 4], [1, 2, 2, 4, 2, 4, 4, 8]]):
    outputs = runner.outputs(GROWS, [vector("f4", 1), Array("i8", (), [rounds])])
    assert outputs == {"output_0": vector("f4", *wanted)}

# With a shape that stays, the stretch is compiled once and run again.
STAYS = GROWS.replace("iter(%new", "iter(%back")
outputs = runner.outputs(STAYS, [vector("f4", 1, 3), Array("i8", (), [20])])
assert outputs == {"output_0": vector("f4", 2**20, 3 * 2**20)}

SCALAR_CROSSES = """func.func @main(%x: tensor<2xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %y = tensor.extract %x[%0] : tensor<2xf32>
  return %y : f32
}"""
runner.refuses("a value of type f32 cannot pass", SCALAR_CROSSES, [vector("f4", 1, 2)])


def peak_after_chain(count):
    """In MiB, of all runs so far. Each op gives a tensor of 4 MiB, and is decomposed."""
    steps = "".join(
        f"%v{i + 1} = torch.aten.addcmul %v{i}, %v0, %v0, %one : !t, !t, !t, !torch.int -> !t\n"
        for i in range(count)
    )
    module = f"""!t = !torch.vtensor<[1048576],f32>
    func.func @main() -> !torch.vtensor<[],f32> {{
      %one = torch.constant.int 1
      %v0 = torch.vtensor.literal(dense<1.0> : tensor<1048576xf32>) : !t
      {steps}
      %y = torch.aten.max %v{count} : !t -> !torch.vtensor<[],f32>
      return %y : !torch.vtensor<[],f32>
    }}"""
    assert runner.outputs(module, [])["output_0"].items == [count + 1]
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


# Both are past what AddressSanitizer holds back. Keeping all would add 400 MiB.
short = peak_after_chain(100)
assert peak_after_chain(200) < short + 100
