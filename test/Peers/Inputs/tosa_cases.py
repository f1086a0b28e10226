"""Calls that PyTorch's own samples lack."""

import itertools
import math

import torch

aten = torch.ops.aten
INF, NAN = math.inf, math.nan
UNARY = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "ceil",
    "celu",
    "cos",
    "cosh",
    "elu",
    "erf",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "gelu",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "isfinite",
    "isinf",
    "isnan",
    "leaky_relu",
    "log",
    "log10",
    "log1p",
    "log2",
    "log_sigmoid",
    "logical_not",
    "logit",
    "mish",
    "nan_to_num",
    "neg",
    "reciprocal",
    "relu",
    "relu6",
    "round",
    "rsqrt",
    "selu",
    "sigmoid",
    "sign",
    "silu",
    "sin",
    "sinh",
    "softplus",
    "sqrt",
    "square",
    "tan",
    "tanh",
    "trunc",
]
BINARY = [
    "add.Tensor",
    "sub.Tensor",
    "mul.Tensor",
    "div.Tensor",
    "maximum.default",
    "minimum.default",
    "eq.Tensor",
    "ne.Tensor",
    "lt.Tensor",
    "le.Tensor",
    "gt.Tensor",
    "ge.Tensor",
]


def op(name):
    space = torch.ops.prims if name.startswith("prims.") else aten
    packet, _, overload = name.removeprefix("prims.").partition(".")
    return getattr(getattr(space, packet), overload or "default")


def floats(*shape):
    return torch.randn(shape)


def ints(*shape, low=-9, high=9, dtype=torch.int32):
    return torch.randint(low, high, shape, dtype=dtype)


def special_values():
    values = torch.tensor([0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 3, -7, INF, -INF, NAN])
    for name in UNARY:
        # PyTorch's vector kernel and its scalar one disagree on gelu(inf).
        yield op(name), values[~values.isinf()] if name == "gelu" else values
    for name in [*BINARY, "pow.Tensor_Tensor", "remainder.Tensor", "fmod.Tensor"]:
        yield op(name), values[:, None], values
    whole = torch.arange(-60.0, 60)
    for name in ("floor_divide", "remainder.Tensor", "fmod.Tensor"):
        yield op(name), whole[:, None], whole
        yield op(name), whole[:, None] / 10, whole / 10
    yield aten.floor_divide.default, values[:, None], values
    for a, b in [(values, values), (whole, whole), (whole / 10, whole / 10)]:
        yield aten.div.Tensor_mode, a[:, None], b, {"rounding_mode": "trunc"}
    for low, high in [(None, 1), (-1.5, None), (2, 1), (NAN, 1), (-INF, 1e30)]:
        yield aten.clamp.default, values, low, high
    for x in (ints(9), ints(9, dtype=torch.int8), ints(9, dtype=torch.int16)):
        yield aten.clamp.default, x, -3, 100
        yield aten.clamp.default, x, -2.5, None
    for exponent in (0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.5, 100, 101):
        yield aten.pow.Tensor_Scalar, values[values != -INF], exponent
    rows = torch.tensor([[1, NAN, 2], [-INF, -INF, -INF], [INF, 0, 1], [-INF, 1, 1]])
    for name in ("amax", "amin", "sum.dim_IntList", "mean.dim"):
        yield op(name), rows, [1]
    for name in ("argmax", "argmin", "cumsum", "softmax.int", "log_softmax.int"):
        yield op(name), rows, 1
    yield aten._safe_softmax.default, rows, 1
    yield aten.max_pool2d.default, rows[None, None], [1, 2], [1, 1]


def mixed_dtypes():
    dtypes = [torch.bool, torch.int8, torch.int16, torch.int32, torch.float16]
    dtypes += [torch.bfloat16, torch.float32, torch.uint8, torch.int64]
    for a, b in itertools.product(dtypes, repeat=2):
        x = (floats(7) * 20).abs() if torch.uint8 in (a, b) else floats(7) * 20
        yield aten.to.dtype, torch.cat([x, torch.zeros(1)]).to(a), b
        name = BINARY[2 + (dtypes.index(a) * 9 + dtypes.index(b)) % 10]
        yield op(name), ints(2, 1, low=0).to(a), ints(3, low=1).to(b)
    yield (
        aten.to.dtype,
        torch.tensor([0, 127, 128, 255], dtype=torch.uint8),
        torch.float32,
    )
    for name in BINARY:
        yield op(name), ints(4, dtype=torch.int8), torch.tensor(2.5)
        yield op(name), floats(4).half(), torch.tensor(3, dtype=torch.int32)
    for name in [
        "add",
        "sub",
        "rsub",
        "mul",
        "div",
        "floor_divide",
        "remainder",
        "fmod",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ]:
        for x, number in [(floats(5), 0.3), (ints(5), -3), (ints(5), 2.5)]:
            yield op(name + ".Scalar"), x, number
    yield aten.mul.Scalar, floats(5).half() * 1e-3, 1e5
    for name in [
        "bitwise_and",
        "bitwise_or",
        "bitwise_xor",
        "__and__",
        "__or__",
        "__xor__",
    ]:
        yield op(name + ".Scalar"), ints(5), 6
        yield op(name + ".Tensor"), ints(5) > 0, ints(5) > 0
    for dtype, shift in itertools.product([torch.int8, torch.int32], [0, 3, 40, -1]):
        x = ints(6, low=-100, high=100, dtype=dtype)
        for name in ("__lshift__", "__rshift__"):
            yield op(name + ".Scalar"), x, shift
            yield op(name + ".Tensor"), x, ints(6, high=40, dtype=dtype)
        yield aten.bitwise_left_shift.Tensor_Scalar, x, shift
        yield aten.bitwise_right_shift.Tensor_Scalar, x, shift


def windows():
    x = floats(2, 4, 9, 8)
    for groups, stride, dilation, pad in itertools.product(
        [1, 2, 4], [1, 3], [1, 2], [0, 2]
    ):
        geometry = [stride, 2], [pad, 1], [dilation, 1]
        yield (
            aten.conv2d.default,
            x,
            floats(8, 4 // groups, 3, 2),
            floats(8),
            *geometry,
            groups,
        )
        weight = floats(4, 3, 3, 2)
        yield (
            aten.convolution.default,
            x,
            weight,
            None,
            *geometry,
            True,
            [stride - 1, 1],
            groups,
        )
    yield (
        aten._convolution.default,
        x,
        floats(2, 4, 1, 1),
        None,
        [1],
        [0],
        [1],
        False,
        [0],
        1,
        *[False] * 4,
    )
    for kernel, stride, pad, rounds_up in itertools.product(
        [2, 3], [1, 2, 3], [0, 1], [False, True]
    ):
        window = [kernel, 3], [stride, 2], [pad, 1]
        yield aten.max_pool2d.default, x, *window, [1, 1], rounds_up
        yield (
            aten.max_pool2d.default,
            x,
            window[0],
            [1, 1],
            window[2],
            [stride, 2],
            rounds_up,
        )
        for counts, divisor in [(True, None), (False, None), (False, 5)]:
            yield aten.avg_pool2d.default, x, *window, rounds_up, counts, divisor
    yield aten.max_pool2d.default, floats(1, 2, 5, 5), [3, 3], [2, 2], [0, 0], [2, 2]
    yield (
        aten.max_pool2d.default,
        ints(1, 2, 5, 5, dtype=torch.int8),
        [3, 3],
        [2, 2],
        [1, 1],
    )
    sizes = [([18, 16], None), ([5, 3], None), ([1, 1], None), ([13, 29], None)]
    sizes += [(None, [1.5, 2.3]), (None, [0.5, 0.7]), (None, [3.0, 1.05])]
    for size, factors in sizes:
        yield aten.upsample_nearest2d.vec, x, size, factors
        yield aten._upsample_nearest_exact2d.vec, x, size, factors
        for aligns in (False, True):
            yield aten.upsample_bilinear2d.vec, x, size, aligns, factors
            yield aten.upsample_bicubic2d.vec, x, size, aligns, factors
    for aligns in (False, True):
        yield aten.upsample_bilinear2d.vec, floats(1, 2, 1, 1), [4, 5], aligns, None
        yield aten.upsample_bilinear2d.vec, floats(1, 2, 1, 3), [4, 5], aligns, None
    yield aten.upsample_bilinear2d.vec, floats(1, 1, 32, 48), [2, 3], False, None


def indexing():
    x, rows, columns = (
        floats(4, 5, 3),
        ints(2, 1, low=-4, high=4),
        ints(3, low=-3, high=3),
    )
    for indices in ([rows], [None, rows], [rows, None, columns], [None, rows, columns]):
        yield aten.index.Tensor, x, indices
        yield aten._unsafe_index.Tensor, x, indices
        yield aten.index_put.default, x, indices, floats(1), True
    distinct = torch.tensor([2, -3], dtype=torch.int32)
    yield aten.index_put.default, x, [None, distinct], floats(4, 2, 3)
    yield aten.index_put.default, x, [distinct, None, distinct], floats(2, 5)
    yield aten.index_put.default, x, [x[..., 0] > 0], torch.tensor(7.0)
    yield aten.embedding.default, floats(6, 3), ints(2, 4, low=0, high=6)
    yield aten.index_select.default, x > 0, 1, ints(7, low=0, high=5)
    yield aten.gather.default, x, 1, ints(4, 2, 3, low=0, high=5)
    yield aten.as_strided.default, floats(2, 3, 1, 1), [2, 3, 1, 1], [3, 1, 3, 3]
    yield aten.as_strided.default, floats(4, 6), [2, 5], [10, 2]
    yield aten.cat.default, [floats(1, 2) for _ in range(70)], 1
    yield aten.cat.default, [floats(0), floats(2, 2), ints(2, 1)], -1
    yield aten.slice.Tensor, x, -2, 1, 2**63 - 1, 3
    yield aten.slice_scatter.default, x, floats(4, 2, 3), 1, 1, None, 3


def magnitudes():
    """Calls that must be accurate in each element, however small it is."""
    sizes = torch.cat([torch.logspace(-20, 30, 301), torch.linspace(0, 10, 200)])
    sizes = torch.cat([sizes, 1 - torch.logspace(-7, -1, 25), torch.tensor([88.0])])
    names = "acos acosh asin asinh atan atanh cosh erfinv expm1 log1p sinh sqrt"
    for name in (names + " elu selu softplus log_sigmoid mish").split():
        yield op(name), torch.cat([sizes, -sizes])


def awkward_calls():
    """Each is an op, its arguments and perhaps a dict of more."""
    for calls in (special_values, mixed_dtypes, windows, indexing):
        yield from calls()
