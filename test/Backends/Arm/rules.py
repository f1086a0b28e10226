# RUN: %python %s
"""Each of Arm's checks, on one op just inside and just outside its limit."""

from graph_builder import Graph, reasons, retyped
from part import report

FP, INT, BOTH = "TOSA-1.0+FP", "TOSA-1.0+INT+int16", "TOSA-1.0+INT+FP"
U55, FLOAT_U55 = INT + "+u55", BOTH + "+u55"
F32, I32 = 6, 3  # PyTorch's numbers for dtypes
CASES = {}  # spec -> [(graph, outputs, start of the reason or None)]


class In(str):
    """An input of the model, of this type."""


class Weight(str):
    pass


def case(spec, expected, op, *arguments, out=None, quantized=False, then=None):
    """`quantized` puts dq before each integer tensor, and q after the op."""
    cases = CASES.setdefault(spec, [])
    graph = Graph(f"case{len(cases)}")

    def make(argument):
        if isinstance(argument, list):
            return list(map(make, argument))
        if not isinstance(argument, In | Weight):
            return argument
        value = (
            graph.input(argument)
            if isinstance(argument, In)
            else graph.weight(argument)
        )
        scale = 0.25 if argument.endswith("si32") else 0.5
        return graph.dq("dq", value, scale) if quantized else value

    result = graph.op(graph.name, op, *map(make, arguments), out=out)
    if quantized:
        result = graph.q("q", result, quantized)
    result = then(graph, result) if then else result
    cases.append((graph, result if isinstance(result, list) else [result], expected))


def relu(spec, expected, type):
    case(spec, expected, "aten.relu", In(type))


def cast(spec, expected, source, target, number):
    arguments = [In(f"4x{source}"), number, None, None, None, False, None]
    case(spec, expected, "aten._to_copy", *arguments, out=f"4x{target}")


def conv(expected, kernel, stride=1, padding=0, size=(70, 70), channels=1, **types):
    sizes = [
        (s + 2 * padding - k) // stride + 1 for s, k in zip(size, kernel, strict=True)
    ]
    axes = len(kernel)
    x, w, b = (types.get(k, v) for k, v in [("x", "si8"), ("w", "si8"), ("b", "si32")])
    case(
        U55, expected, "aten.convolution",
        In("x".join(map(str, [1, channels, *size, x]))),
        Weight("x".join(map(str, [1, channels, *kernel, w]))), Weight(f"1x{b}"),
        [stride] * axes, [padding] * axes, [1] * axes, False, [0] * axes, 1,
        out="x".join(map(str, [1, 1, *sizes, "f32"])), quantized="si16" if x == "si16" else "si8",
    )  # fmt: skip


def transposed(spec, expected, stride, kernel=(3, 3), dilation=1, padding=0):
    sizes = [
        7 * s + dilation * (k - 1) + 1 - 2 * padding
        for s, k in zip(stride, kernel, strict=True)
    ]
    case(
        spec, expected, "aten.convolution", In("1x1x8x8xf32"),
        Weight(f"1x1x{kernel[0]}x{kernel[1]}xf32"), None, list(stride), [padding] * 2,
        [dilation] * 2, True, [0, 0], 1, out=f"1x1x{sizes[0]}x{sizes[1]}xf32",
    )  # fmt: skip


def max_pool(spec, expected, kernel, stride, size=300, dilation=1, uses_indices=False):
    rows, columns = ((size - dilation * (k - 1) - 1) // stride + 1 for k in kernel)
    out = f"1x1x{rows}x{columns}xf32"
    case(
        spec, expected, "aten.max_pool2d_with_indices", In(f"1x1x{size}x{size}xf32"),
        list(kernel), [stride] * 2, [0, 0], [dilation] * 2, False,
        out=[out, retyped(out, "si64")], then=lambda _, both: both[: 1 + uses_indices],
    )  # fmt: skip


def average(spec, expected, kernel, padding=0):
    size = 20 + 2 * padding - kernel + 1
    case(
        spec, expected, "aten.avg_pool2d", In("1x1x20x20xf32"), [kernel] * 2,
        [1, 1], [padding] * 2, False, False, None, out=f"1x1x{size}x{size}xf32",
    )  # fmt: skip


def total(expected, sizes, dim):
    kept = "x".join(str(1 if i == dim else size) for i, size in enumerate(sizes))
    source = In("x".join(map(str, sizes)) + "xf32")
    case(
        FLOAT_U55,
        expected,
        "aten.sum.dim_IntList",
        source,
        [dim],
        True,
        None,
        out=f"{kept}xf32",
    )


def to_int32(graph, x):
    out = retyped(x.spec, "si32")
    return graph.op(
        "cast", "aten._to_copy", x, I32, None, None, None, False, None, out=out
    )


# All that lowers is taken
relu(FP, None, "4xf32")
case(
    FP,
    "unsupported-op: aten.atan2.default is not in",
    "aten.atan2",
    In("4xf32"),
    In("4xf32"),
)
case(FP, None, "aten.isnan", In("4xf32"), out="4xi1")
case(U55, "unsupported-op", "my.op", In("4xf32"))
case(FP, "unsupported-op", "quantized_decomposed.quantize_per_tensor",
     In("4xf32"), 0.5, 0, -128, 127, 1, out="4xsi8")  # fmt: skip

# The list of 2024, with today's checks
relu("TOSA-0.80+MI", None, "4xf32")
relu("TOSA-0.80+MI", "dtype: input 0 is f64", "4xf64")
relu("TOSA-0.80+MI", "rank", "1x1x1x1x1x1x2xf32")
relu("TOSA-0.80.0+BI", "not-quantized", "4xf32")
case("TOSA-0.80.0+BI", None, "aten.relu", In("4xsi8"), quantized="si8")
case("TOSA-0.80+MI", "unsupported-op", "aten.abs", In("4xf32"))
case("TOSA-0.80+MI extra-ops", None, "aten.abs", In("4xf32"))
case(
    "TOSA-0.80+MI", None, "aten.mean.dim", In("4x4xf32"), [1], True, None, out="4x1xf32"
)
case(
    "TOSA-0.80+MI",
    "argument: keepdim",
    "aten.mean.dim",
    In("4x4xf32"),
    [1],
    False,
    None,
    out="4xf32",
)
max_pool("TOSA-0.80+MI", "dtype: result 1 is", (2, 2), 2, uses_indices=True)
average("TOSA-0.80+MI+u55", "hardware-limit", 9, padding=1)

# Rank and shape
relu(FP, None, "1x1x1x1x1x2xf32")
relu(FP, "rank: input 0 has rank 7, and TOSA allows up to 6", "1x1x1x1x1x1x2xf32")
relu(FP, "rank: input 0 has an unknown rank", "!torch.vtensor<*,f32>")
relu(FP, "dynamic-shape: input 0 is !torch.vtensor<[?,4],f32>", "?x4xf32")
relu(FP, "side-effect", "!torch.tensor<[4],f32>")

# Dtypes
relu(FP, "dtype: input 0 is f64, which TOSA-1.0+FP lacks", "4xf64")
relu(FP, "dtype: input 0 has an unknown dtype", "4xunk")
relu(FP, None, "4xf16")
relu(FP, "dtype: input 0 is bf16", "4xbf16")
relu(FP + "+bf16", None, "4xbf16")
case(FP, "dtype", "aten.permute", In("4x4xf8E5M2"), [1, 0])
case(FP + "+fp8e5m2", None, "aten.permute", In("4x4xf8E5M2"), [1, 0])
case(
    FP,
    "dtype: the inputs mix f32 and f16",
    "aten.add.Tensor",
    In("4xf32"),
    In("4xf16"),
    1,
)
case(
    FP, "dtype: the inputs mix", "aten.cat", [In("4xf32"), In("4xf16")], 0, out="8xf32"
)
case(FP, "dtype", "aten.gt.Tensor", In("4xsi32"), In("4xsi32"), out="4xi1")
case(BOTH, None, "aten.gt.Tensor", In("4xsi32"), In("4xsi32"), out="4xi1")
case(BOTH, "dtype: result 0 is", "aten.permute", In("4x4xui8"), [1, 0])
case(BOTH, None, "aten.where.self", In("4xi1"), *[In("4xf32")] * 2, out="4xf32")

# int64
case(BOTH, "dtype: input 0 is", "aten.add.Tensor", In("4xsi64"), In("4xsi64"), 1)
case(BOTH, "dtype: result 0 is", "aten.argmax", In("4x4xf32"), 1, False, out="4xsi64")
case(BOTH, None, "aten.argmax", In("4x4xf32"), 1, False, out="4xsi64", then=to_int32)
ARANGE = ["aten.arange.start_step", 0, 4, 1, None, None, None, None]
case(BOTH, None, *ARANGE, out="4xsi64", then=to_int32)
case(BOTH, "boundary: a tensor of int64 would leave", *ARANGE, out="4xsi64")
case(
    BOTH,
    "dtype",
    "aten.full",
    [4],
    2**40,
    None,
    None,
    None,
    None,
    out="4xsi64",
    then=to_int32,
)
max_pool(BOTH, None, (2, 2), 2)
max_pool(BOTH, "dtype: result 1 is", (2, 2), 2, uses_indices=True)

# Integers only
relu(INT, "not-quantized: it computes in f32", "4xf32")
case(INT, None, "aten.relu", In("4xsi8"), quantized="si8")
case(INT, None, "aten.add.Tensor", In("4xsi32"), In("4xsi32"), 1)
case(INT, "unsupported-op", "aten.atan2", In("4xsi8"), In("4xsi8"), quantized="si8")
case(
    INT,
    "not-quantized",
    "aten.relu",
    In("4xf32"),
    then=lambda graph, x: graph.q("q", x),
)

# Conditions on every target
max_pool(FP, "argument", (2, 2), 2, dilation=2)
transposed(FP, None, (3, 3))
transposed(FP, "argument", (1, 1), dilation=2)
case(
    BOTH,
    None,
    "aten.embedding",
    Weight("9x4xf32"),
    In("2xsi32"),
    -1,
    False,
    False,
    out="2x4xf32",
)
case(
    BOTH,
    "dtype",
    "aten.embedding",
    Weight("9x4xf32"),
    In("2xsi64"),
    -1,
    False,
    False,
    out="2x4xf32",
)

# Under `u55`, Vela's limits hold. The peers' suite checks them against Vela.
case(U55, None, "aten.flip", In("4xsi8"), [0])
case(U55, "dtype: result 0 is bool", "aten.gt.Scalar", In("4xsi32"), 0, out="4xi1")
case(U55, "dtype", "aten.permute", In("4x4xi1"), [1, 0])
case(U55, None, "aten.permute", In("4x4xsi32"), [1, 0])
case(U55, None, "aten.amax", In("4x4xsi16"), [1], False, out="4xsi16")
case(U55, "hardware-limit", "aten.amax", In("4x4xsi32"), [1], False, out="4xsi32")
case(U55, None, "aten.sigmoid", In("4xsi8"), quantized="si8")
case(U55, "dtype: a quantized tensor", "aten.sigmoid", In("4xsi32"), quantized="si8")
case(U55, None, "aten.bmm", *[In("1x4x4xsi8")] * 2, quantized="si8")
case(U55, "hardware-limit", "aten.bmm", *[In("1x4x4xsi16")] * 2, quantized="si16")
cast(U55, None, "si8", "si32", I32)
cast(U55, "dtype", "si8", "i1", 11)
conv(None, (65, 65))
conv(None, (3, 3), stride=4, padding=1)
conv("hardware-limit: the number of input", (1, 1), size=(1, 1), channels=65537)
conv("dtype: the weight is", (3, 3), w="si16")
average(FLOAT_U55, None, 9)
average(FLOAT_U55, None, 8, padding=1)
average(FLOAT_U55, "hardware-limit: with padding, a side of the kernel", 9, padding=1)
total(None, [2, 65536], 1)
total(None, [2, 65537], 1)  # in two stages
total("hardware-limit: a summed size is 65537", [1, 1, 1, 1, 2, 65537], 5)

failures = []
for spec, cases in CASES.items():
    text = "".join(graph.text(*outputs) for graph, outputs, _ in cases)
    found = reasons(
        report(f"--arm-partition=optimize=false tosa-spec={spec}", text=text)
    )
    for graph, outputs, expected in cases:
        reason = found.get(graph.name)
        if not (reason and reason.startswith(expected) if expected else not reason):
            failures.append(
                f"{spec}: wanted {expected}, got {reason}\n{graph.text(*outputs)}"
            )
assert not failures, "\n".join(failures)
