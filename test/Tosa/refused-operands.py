# RUN: %python %s
"""Operands that --arm-partition never lets through, in partitions written by hand."""

import subprocess

from brackets_text import Function, tensor

CASES = []
LIST = "!torch.list<vtensor>"
SHAPE = "TOSA-1.1+INT+FP+shape"


def refused(message, spec="TOSA-1.0+INT+FP+cf"):
    return lambda build: CASES.append((build, spec, message))


def floats(f, *shape):
    return f.argument(shape, "f32")


@refused("`dims` has 33 items, and at most 32 are read")
def long_list(f):
    f.op("aten.flip", [2], floats(f, 2), [0] * 33)


@refused("it needs int64, which TOSA-1.0+INT+FP+cf lacks")
def float_to_int64(f):
    f.op("aten.to.dtype", [2], floats(f, 2), 4, False, False, None, dtype="si64")


@refused("a constant is neither dense nor a resource")
def sparse_constant(f):
    kind = tensor([2], "f32")
    text = f"torch.vtensor.literal(sparse<[[0]], [1.0]> : tensor<2xf32>) : {kind}"
    f.op("aten.relu", [2], f.emit(text, kind))


@refused("rank 7, and TOSA's level 8k allows at most 6", "TOSA-1.0+FP+8k")
def high_rank(f):
    f.op("aten.relu", [1] * 7, floats(f, *[1] * 7))


@refused("a tensor has rank 17, and at most 16 is lowered")
def absurd_rank(f):
    f.op("aten.relu", [1] * 17, floats(f, *[1] * 17))


@refused("it has no body")
def cond_without_branches(f):
    f.op("higher_order.cond", [2], f.argument([], "i1"), floats(f, 2))


@refused("only the batch size may be dynamic", SHAPE)
def dynamic_transposed_convolution(f):
    x, weight = floats(f, 1, 1, "?", 2), floats(f, 1, 1, 1, 1)
    f.op(
        "aten.convolution", [1, 1, "?", 2], x, weight, None, [1], [0], [1], True, [0], 1
    )


@refused("only the batch size may be dynamic", SHAPE)
def dynamic_pooling(f):
    x = floats(f, 1, 1, "?", 2)
    f.op("aten.max_pool2d", [1, 1, "?", 2], x, [1], [1], [0], [1], False)


@refused("input 0 has a dynamic size, and this op needs static ones", SHAPE)
def dynamic_sum(f):
    f.op("aten.cumsum", [2], floats(f, "?"), 0, None)


@refused("it adds int64, which TOSA-1.0+INT+FP+cf lacks")
def int64_accumulation(f):
    x, rows = f.literal([2], "si64", [1, 2]), [f.argument([1], "si32")]
    f.op(
        "aten.index_put", [2], x, rows, f.literal([1], "si64", [3]), True, dtype="si64"
    )


@refused("`training` is true, so it updates its statistics")
def training_norm(f):
    x, mean, variance = floats(f, 2, 2), floats(f, 2), floats(f, 2)
    f.op(
        "aten.batch_norm", [2, 2], x, None, None, mean, variance, True, 0.1, 1e-5, False
    )


@refused("TOSA has no pooling of uint8")
def unsigned_pooling(f):
    x = f.argument([1, 1, 2, 2], "ui8")
    f.op("aten.max_pool2d", [1, 1, 1, 1], x, [2], [2], [0], [1], False, dtype="ui8")


@refused("`split_sizes` is not a constant")
def computed_sizes(f):
    size = f.op("aten.neg", [], f.argument([], "si32"), dtype="si32")
    f.call("aten.split_with_sizes", [LIST], floats(f, 2), [size], 0)


@refused("it has 65537 results, and at most 65536 are lowered")
def many_pieces(f):
    f.call("aten.split.Tensor", [LIST], floats(f, 65537), 1, 0)


@refused("result 0 is complex64, which TOSA lacks")
def complex_result(f):
    f.op("aten.relu", [2], floats(f, 2), dtype="complex<f32>")


@refused("the rank of result 0 is unknown")
def unranked_result(f):
    f.call("aten.relu", ["!torch.vtensor<*,f32>"], floats(f, 2))


@refused("it needs a tensor of size 0, and TOSA's least size is 1")
def empty_constant(f):
    f.results.append(
        f.emit(
            "torch.vtensor.literal(dense<> : tensor<0xf32>) : !torch.vtensor<[0],f32>",
            tensor([0], "f32"),
        )
    )


@refused(
    "a size is dynamic, and a quantized op needs static ones", "TOSA-1.1+INT+shape"
)
def dynamic_unit(f):
    x = f.argument(["?"], "si8")
    spec = (1.0, 0, -128, 127, 1)
    x = f.op("quantized_decomposed.dequantize_per_tensor", ["?"], x, *spec, None)
    x = f.op("aten.clone", ["?"], x, None)
    f.op("quantized_decomposed.quantize_per_tensor", ["?"], x, *spec, dtype="si8")


failures = []
for build, spec, message in CASES:
    function = Function()
    build(function)
    specs = f'part.compile_specs = [["tosa_spec", "{spec}"]]'
    text = function.text(attributes=f'part.backend = "tosa", {specs}')
    done = subprocess.run(
        ["part-opt", "--lower-to-tosa"],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 1 or message not in done.stderr:
        failures.append(f"{build.__name__}: {done.returncode}: {done.stderr[:200]}")
assert not failures, "\n".join(failures)
