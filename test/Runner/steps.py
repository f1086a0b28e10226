# RUN: %python %s %t
"""The entry function runs step by step, and frees each tensor after its last use."""

import resource
import sys

from arrays import Runner, vector

runner = Runner(sys.argv[1])


def peak_after_chain(count):
    """In MiB, of all runs so far. Each op gives a tensor of 4 MiB."""
    kind = "tensor<1048576xf32>"
    steps = "".join(
        f"%v{i + 1} = tosa.add %v{i}, %v0 : ({kind}, {kind}) -> {kind}\n"
        for i in range(count)
    )
    module = f"""func.func @main() -> tensor<1xf32> {{
      %v0 = "tosa.const"() <{{values = dense<1.0> : {kind}}}> : () -> {kind}
      {steps}
      %y = tosa.reduce_max %v{count} {{axis = 0 : i32}} : ({kind}) -> tensor<1xf32>
      return %y : tensor<1xf32>
    }}"""
    assert runner.outputs(module, [])["output_0"] == vector("f4", count + 1)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


# Both are past what AddressSanitizer holds back. Keeping all would add 400 MiB.
short = peak_after_chain(100)
assert peak_after_chain(200) < short + 100

# Ops that pass each other scalars share a step. None may write to what it reads.
SCALARS = """func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %first = tensor.extract %x[%0] : tensor<2xf32>
  %twice = tosa.add %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %changed = tensor.insert %first into %x[%1] : tensor<2xf32>
  %sum = tosa.add %x, %twice : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %changed, %sum : tensor<2xf32>, tensor<2xf32>
}"""
assert runner.outputs(SCALARS, [vector("f4", 1, 2)]) == {
    "output_0": vector("f4", 1, 1),
    "output_1": vector("f4", 3, 6),
}

# Upstream's decomposition of this op does not verify. The padding counts as zero.
DEPTHWISE = """func.func @main(%x: tensor<1x1x1x1xi8>) -> tensor<1x1x3x1xi32> {
  %w = "tosa.const"() <{values = dense<3> : tensor<1x1x1x1xi8>}> : () -> tensor<1x1x1x1xi8>
  %b = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %zero = "tosa.const"() <{values = dense<-2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %w, %b, %zero, %zero {acc_type = i32,
    dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>)
    -> tensor<1x1x3x1xi32>
  return %y : tensor<1x1x3x1xi32>
}"""
pixel = vector("i1", 5)._replace(shape=(1, 1, 1, 1))
assert list(runner.outputs(DEPTHWISE, [pixel])["output_0"].items) == [1, 36, 1]
