"""One call of each op that is lowered, and the TOSA that it must become.

A row has the names of ops, their arguments, and what to find in the lowered
function, in order, separated by semicolons. A last dict holds keyword arguments.
"""

import math

import torch
from tosa_cases import floats, ints


class Weight:
    """A tensor that is a constant of the program."""

    def __init__(self, tensor):
        self.tensor = tensor


def each(names, *overloads):
    return " ".join(f"{name}.{x}" for name in names.split() for x in overloads)


def arithmetic():
    x, y, i, j = (
        floats(2, 3) * 3,
        floats(3),
        ints(2, 3, low=-99, high=99),
        ints(3, low=1),
    )
    positive = x.abs() + 0.1
    for name in ("add", "sub", "mul"):
        yield f"{name}.Tensor", [x, y], f"reshape; {name}"
        yield f"{name}.Scalar", [x, 2], name
    yield (
        "add.Tensor",
        [i.to(torch.int8), j.to(torch.int8), {"alpha": 40}],
        "cast; mul; add; cast",
    )
    yield "mul.Tensor", [x.half(), j], "cast; mul{{.*}}f16"
    yield "rsub.Tensor", [x, y], "sub %{{[0-9]+}}, %arg0"
    yield "rsub.Scalar", [x, 2.5], "sub %{{[0-9]+}}, %arg0"
    yield "maximum max.other", [x, y], "maximum"
    yield "minimum min.other", [x, y], "minimum"
    yield "div.Tensor", [x, y], "reciprocal; mul"
    yield "div.Scalar", [x, 4], "const{{.*}}2.500000e-01; mul"
    yield "div.Tensor_mode", [i, -j, {"rounding_mode": "floor"}], "intdiv; select"
    yield "div.Scalar_mode", [i, 7, {"rounding_mode": "trunc"}], "intdiv"
    yield (
        "floor_divide remainder.Tensor fmod.Tensor",
        [x, y],
        "reciprocal; floor; select",
    )
    yield each("floor_divide remainder fmod", "Scalar"), [i, -7], "intdiv"
    yield "pow.Tensor_Scalar", [x, 3], "mul; mul"
    yield "pow.Tensor_Tensor", [x, j.float() % 4], "abs; pow; select"
    yield "pow.Scalar", [2.0, x], "pow"
    yield "square", [x], "mul %arg0, %arg0"
    for name in [
        "abs",
        "ceil",
        "floor",
        "reciprocal",
        "exp",
        "sin",
        "cos",
        "tanh",
        "sigmoid",
        "erf",
    ]:
        yield name, [x], name
    yield "rsqrt", [positive], "rsqrt"
    yield "log", [positive], "log"
    yield "neg", [x], "negate"
    yield "sign", [x], "select; select"
    yield "round", [torch.tensor([0.5, 1.5, -2.5, 2.4, -2.6])], "floor; select"
    yield "trunc", [x], "ceil; floor; select"
    for name in ("and", "or", "xor"):
        yield f"bitwise_{name}.Tensor", [i, j], f"bitwise_{name}"
        yield f"bitwise_{name}.Scalar __{name}__.Scalar", [i, 6], f"bitwise_{name}"
        yield f"__{name}__.Tensor", [x > 0, y > 0], f"logical_{name}"
    yield "bitwise_not", [i], "bitwise_not"
    for name, alias, expected in [
        ("left", "l", "logical_left_shift"),
        ("right", "r", "arithmetic_right_shift"),
    ]:
        yield (
            f"bitwise_{name}_shift.Tensor __{alias}shift__.Tensor",
            [i, j * 5],
            expected,
        )
        yield (
            f"bitwise_{name}_shift.Tensor_Scalar __{alias}shift__.Scalar",
            [i, 2],
            expected,
        )


def transcendental():
    x = torch.tensor([-3, -0.7, 0, 1e-3, 0.3, 2, math.nan])
    unit, large = (
        torch.tensor([-1, -0.9, 0, 0.2, 0.999, 2]),
        torch.tensor([0.5, 1, 7, math.inf]),
    )
    yield "sqrt", [large], "rsqrt; reciprocal"
    yield "expm1", [x], "tanh; exp"
    yield "log1p", [x], "log; select"
    yield "log2 log10", [large], "log; mul"
    yield "exp2", [x], "pow"
    yield "tan", [x], "sin; cos; reciprocal"
    yield "asin acos", [unit], "rsqrt; select"
    yield "atan", [x], "abs; reciprocal; select"
    yield "sinh", [x], "tanh; exp"
    yield "cosh", [x], "exp; reciprocal"
    yield "asinh", [x], "rsqrt; log"
    yield "acosh", [large], "rsqrt; log"
    yield "atanh erfinv", [unit], "log; select"


def activations():
    x, y = floats(2, 4) * 4, floats(4)
    yield "relu", [x], "clamp{{.*}}min_val = 0.0"
    yield "relu", [ints(4)], "maximum"
    yield "relu6", [x], "clamp{{.*}}max_val = 6.0"
    yield "hardtanh clamp", [x, -2, 3], "clamp{{.*}}max_val = 3.0{{.*}}min_val = -2.0"
    yield "clamp_min clamp_max", [x.to(torch.int8), 1], "clamp{{.*}} 1 : i8"
    yield "clamp.Tensor", [x, y, y + 1], "maximum; minimum"
    yield "clamp_min.Tensor", [x, y], "maximum"
    yield "clamp_max.Tensor", [x, y], "minimum"
    yield "leaky_relu", [x, 0.2], "mul; select"
    yield "prelu", [x, Weight(y)], "mul; select"
    yield "elu celu", [x, 0.7], "exp; select"
    yield "selu", [x], "exp; select; mul"
    yield "gelu", [x], "erf"
    yield "gelu", [x.half(), {"approximate": "tanh"}], "cast; tanh; cast"
    yield "silu", [x], "sigmoid; mul"
    yield "hardsigmoid hardswish", [x], "add; clamp; mul"
    yield "softplus log_sigmoid", [x], "exp; log"
    yield "mish", [x], "exp; log; tanh"
    yield "glu", [x], "slice; slice; sigmoid; mul"
    yield "logit", [x.sigmoid(), 0.05], "reciprocal; log"
    softmax = "reduce_max; sub; exp; reduce_sum"
    yield "_softmax", [x, -1, False], softmax + "; reciprocal"
    yield "softmax.int", [x, 0], softmax + "; reciprocal"
    yield "_log_softmax", [x, 0, False], softmax + "; log"
    yield "log_softmax.int", [x, 1], softmax + "; log"
    masked = torch.tensor([[-math.inf, -math.inf], [-math.inf, 1]])
    yield "_safe_softmax", [masked, 1], softmax + "; reduce_all; select"


def comparison():
    x, y, special = (
        ints(2, 4, high=3, low=0),
        floats(4).round(),
        torch.tensor([1, math.inf, math.nan]),
    )
    for name, expected in [
        ("eq", "equal"),
        ("ne", "equal; logical_not"),
        ("gt", "greater %"),
        ("lt", "greater %"),
        ("ge", "greater_equal"),
        ("le", "greater_equal"),
    ]:
        yield f"{name}.Tensor", [x, y], "cast; " + expected
        yield f"{name}.Scalar", [x, 1], expected
    for name in ("and", "or", "xor"):
        yield f"logical_{name}", [x, y], f"logical_{name}"
    yield "logical_not", [x > 0], "logical_not"
    yield "where.self", [x > 0, y, -y[:1]], "select"
    yield "where.ScalarSelf", [x > 0, 2.0, y], "select"
    yield "where.ScalarOther", [x > 0, y, 2.0], "select"
    yield "where.Scalar", [x > 0, 1.0, 2.0], "select"
    yield (
        "masked_fill.Scalar",
        [x.float(), y > 0, -math.inf],
        "const{{.*}}0xFF800000; select",
    )
    yield "masked_fill.Tensor", [x.float(), y > 0, y[0]], "select"
    yield "isnan", [special], "equal %arg0, %arg0; logical_not"
    yield "isinf", [special], "abs; equal"
    yield "isfinite", [special], "abs; greater"
    yield "nan_to_num", [special, 2.0, 3.0], "select; select; select"
    yield "tril triu", [floats(2, 3, 4), 1], "select"


def reductions():
    x = floats(2, 3, 4)
    yield (
        "sum.dim_IntList",
        [x, [0, -1], True],
        "reduce_sum{{.*}}axis = 0; reduce_sum{{.*}}axis = 2",
    )
    yield "sum", [x.half()], "cast; reduce_sum; cast"
    yield "prod", [x[0]], "reduce_product"
    yield "prod.dim_int", [x, 1], "reduce_product"
    yield "mean.dim", [x, [1]], "reduce_sum; mul"
    yield "mean", [x], "reduce_sum; mul"
    for name in ("max", "min"):
        yield f"a{name}", [x, [1]], f"reduce_{name}"
        yield name, [ints(2, 3)], f"reduce_{name}"
        yield f"{name}.dim", [x, -1], f"reduce_{name}"
        yield f"arg{name}", [x, 1, True], "argmax; cast"
        yield f"arg{name}", [ints(2, 5, high=3, low=0), 1], "equal; select; reduce_min"
    for name in ("any", "all"):
        yield name, [x > 0], f"reduce_{name}"
        yield f"{name}.dim", [x > 0, 0], f"reduce_{name}"
        yield f"{name}.dims", [x, [0, 1], True], f"reduce_{name}"
    spread = "reduce_sum; sub; mul; reduce_sum"
    yield each("var var_mean std", "correction"), [x, [1], {"correction": 0}], spread
    yield "var.dim std.dim", [x, [0, 2]], spread
    yield "var std", [x], spread
    yield "linalg_vector_norm", [x, 2, [1]], "mul; reduce_sum; rsqrt"
    yield "cumsum", [x, 2], "pad; add; pad; add"
    yield "cumprod", [x, 1], "pad; mul; pad; mul"


def normalization():
    x, scale = floats(2, 4, 3), floats(4)
    given = [
        Weight(scale),
        Weight(floats(4)),
        Weight(floats(4)),
        Weight(scale.abs() + 0.5),
    ]
    moments = "reduce_sum; sub; reduce_sum; rsqrt; mul"
    yield "_native_batch_norm_legit_no_training", [x, *given, 0.1, 1e-5], "mul; add"
    yield (
        "native_batch_norm",
        [x, *given[:3], scale.abs(), False, 0.1, 0.01],
        "rsqrt; sub; mul",
    )
    yield "batch_norm", [x, None, None, *given[2:], False, 0.1, 1e-5, False], "mul; add"
    yield "_native_batch_norm_legit.no_stats", [x, *given[:2], True, 0.1, 1e-5], moments
    yield "native_layer_norm layer_norm", [x, [4, 3], x[0], None, 1e-5], moments
    yield "rms_norm", [x, [3], floats(3)], "mul; reduce_sum; rsqrt"
    yield "native_group_norm", [x, *given[:2], 2, 4, 3, 2, 1e-5], "reshape; " + moments
    yield "group_norm", [x, 2], "reshape; " + moments


def convolution():
    x, bias = floats(1, 4, 6, 5), Weight(floats(4))
    weight, plain = Weight(floats(4, 4, 3, 2)), [False, [0, 0], 1]
    yield (
        "convolution",
        [x, weight, bias, [2, 1], [1, 0], [1, 2], *plain],
        "transpose %arg0; const{{.*}}4x3x2x4xf32; "
        "conv2d{{.*}}dilation = array<i64: 1, 2>, pad = array<i64: 1, 0, 0, 0>",
    )
    yield (
        "_convolution",
        [x, weight, None, [1], [0], [1], *plain, *[False] * 4],
        "conv2d",
    )
    yield (
        "conv2d",
        [x, Weight(floats(8, 1, 3, 3)), None, [1], [1], [1], 4],
        "const{{.*}}3x3x4x2xf32; depthwise_conv2d",
    )
    yield (
        "conv2d",
        [x, Weight(floats(4, 2, 1, 1)), bias, [2], [0], [1], 2],
        "slice; conv2d; conv2d; concat",
    )
    yield (
        "conv2d.padding",
        [x, weight, bias, [1], "same"],
        "conv2d{{.*}}pad = array<i64: 1, 1, 0, 1>",
    )
    yield "conv1d", [x[0, :, 0], floats(2, 4, 3), None, [2], [1], [1]], "conv2d"
    yield (
        "conv1d.padding",
        [x[:, :, 0], floats(2, 4, 3), None, [1], "valid", [1]],
        "conv2d",
    )
    volume, kernel = floats(1, 2, 3, 4, 3), Weight(floats(3, 2, 2, 2, 2))
    yield "conv3d", [volume, kernel, None, [1, 2, 1], [1, 0, 0]], "conv3d"
    yield "conv3d.padding", [volume, kernel, None, [1], "same"], "conv3d"
    yield (
        "conv_transpose2d.input",
        [x, weight, bias, [2, 1], [1, 0], [1, 0]],
        "transpose_conv2d{{.*}}out_pad = array<i64: -1, 0, 0, 0>",
    )
    yield (
        "conv_transpose1d",
        [x[:, :, 0], floats(4, 1, 3), None, [2], [0], [0], 2, [1]],
        "transpose_conv2d; transpose_conv2d; concat",
    )


def pooling():
    line, x, volume = floats(2, 7), floats(1, 2, 6, 7), floats(1, 2, 4, 4, 5)
    yield "max_pool1d", [line, [3], [2], [1], [1]], "max_pool2d"
    yield (
        "max_pool2d max_pool2d_with_indices",
        [x, [3], [2], [0], [1], True],
        "max_pool2d{{.*}}pad = array<i64: 0, 1, 0, 0>",
    )
    yield "max_pool2d", [x, [2], [1], [1], [3]], "pad; maximum; pad; maximum"
    yield "max_pool3d max_pool3d_with_indices", [volume, [2]], "max_pool2d; max_pool2d"
    yield "avg_pool1d", [line, [2], [], [0]], "slice; avg_pool2d"
    yield "avg_pool2d", [x, [3], [2], [1], True], "pad; avg_pool2d"
    yield (
        "avg_pool2d",
        [x, [3], [1], [1], False, False],
        "avg_pool2d{{.*}}pad = array<i64: 1, 1, 1, 1>",
    )
    yield (
        "avg_pool3d",
        [volume, [2], [], [1], False, True, 3],
        "avg_pool2d; avg_pool2d; mul",
    )
    for kind in ("avg", "max"):
        pool = f"{kind}_pool2d"
        yield f"adaptive_{kind}_pool1d", [line, [4]], f"{pool}; {pool}; concat"
        yield (
            f"adaptive_{kind}_pool2d",
            [x, [2, 1]],
            pool + "{{.*}}kernel = array<i64: 3, 7>",
        )
        yield f"adaptive_{kind}_pool3d", [volume, [2, 1, 2]], f"{pool}; {pool}"
    yield "_adaptive_avg_pool2d", [x, [4, 3]], "avg_pool2d; concat"
    yield "_adaptive_avg_pool3d", [volume, [1, 1, 1]], "avg_pool2d; avg_pool2d"


def resize():
    x, nearest, bilinear = (
        floats(1, 2, 3, 4),
        "resize{{.*}}NEAREST",
        "resize{{.*}}BILINEAR",
    )
    for name in ("upsample_nearest2d", "_upsample_nearest_exact2d"):
        yield name + ".vec", [x, None, [2.0, 1.5]], nearest
        yield name, [x, [6, 2]], nearest
    yield "upsample_bilinear2d.vec", [x, [5, 7], True, None], bilinear
    yield "upsample_bilinear2d", [x, [7, 3], False], bilinear
    yield (
        "upsample_bilinear2d",
        [floats(1, 1, 16, 16), [1, 1], False],
        "gather; mul; add",
    )
    for name, tensor, size in [("1d", x[0], [7]), ("3d", x[None], [3, 2, 5])]:
        yield f"upsample_nearest{name}.vec", [tensor, size, None], "gather"
        yield f"upsample_nearest{name}", [tensor, size], "gather"
    for name, tensor, size in [
        ("linear1d", x[0], [7]),
        ("trilinear3d", x[None], [3, 2, 5]),
        ("bicubic2d", x, [4, 6]),
    ]:
        yield f"upsample_{name}.vec", [tensor, size, False, None], "gather; mul; add"
        yield f"upsample_{name}", [tensor, size, True], "gather; mul; add"


def matmul():
    a, b, row, batch = floats(2, 3), floats(3, 4), floats(3), floats(2, 2, 3)
    yield "mm", [a, b], "matmul"
    yield "mm", [a.half(), b.half()], "matmul{{.*}} -> tensor<1x2x4xf32>; cast"
    yield (
        "mm",
        [ints(2, 3, dtype=torch.int8), ints(3, 2, dtype=torch.int8)],
        "matmul{{.*}}xi32>; cast",
    )
    yield "bmm", [batch, floats(2, 3, 1)], "matmul %arg0, %arg1"
    yield "matmul", [batch[:, None], floats(3, 3, 2)], "tile; tile; matmul"
    yield "mv", [a, row], "matmul"
    yield "dot", [row, -row], "matmul"
    yield "addmm", [floats(4), a, b, {"beta": 2, "alpha": 0.5}], "matmul; mul; mul; add"
    yield "baddbmm", [floats(1), batch, floats(2, 3, 1)], "matmul; add"
    yield "addmv", [floats(2), a, row], "matmul; add"
    yield (
        "linear",
        [batch, Weight(b.T), Weight(floats(4))],
        "const{{.*}}1x3x4xf32; matmul; add",
    )


def views():
    x, same, reshape = floats(2, 1, 3), "identity %arg0", "reshape %arg0"
    yield "alias clone detach contiguous lift_fresh lift_fresh_copy", [x], same
    yield "dropout feature_dropout", [x, 0.5, False], same
    yield (
        "_to_copy to.dtype_layout",
        [x * 9, {"dtype": torch.int32}],
        "ceil; floor; select; cast",
    )
    yield "to.dtype prims.convert_element_type", [x > 0, torch.float16], "select"
    yield (
        "to.device",
        [x.round(), torch.device("cpu"), torch.bool],
        "equal; logical_not",
    )
    yield "to.other type_as", [ints(3), x], "cast"
    yield "copy", [x, ints(3)], "cast; tile"
    yield "view _unsafe_view reshape", [x, [-1, 2]], reshape
    yield "view_as reshape_as", [x, floats(6)], reshape
    yield "flatten.using_ints squeeze", [x], reshape
    yield "unflatten.int", [x, -1, [1, -1]], reshape
    yield "squeeze.dim unsqueeze", [x, -2], reshape
    yield "squeeze.dims", [x, [0, 1]], reshape
    yield "permute", [x, [-1, 0, 1]], "transpose{{.*}}array<i32: 2, 0, 1>"
    yield "transpose.int", [x, 0, 1], reshape
    yield "t", [x[:, 0]], "transpose"
    yield "expand broadcast_to", [x, [2, -1, 2, 3]], "tile"
    yield "expand_as", [x, floats(2, 2, 3)], "tile"
    yield "as_strided", [floats(4, 3), [2, 3], [6, 2]], "slice"
    yield (
        "pixel_shuffle pixel_unshuffle",
        [floats(1, 4, 2, 4), 2],
        "reshape; transpose; reshape",
    )


def slicing():
    x = floats(2, 5, 3)
    yield "slice.Tensor", [x, -2, 1, 2**63 - 1], "slice"
    yield "slice.Tensor", [x, 1, None, None, 2], "pad; reshape; slice; reshape"
    yield "select.int", [x, 1, -2], "slice; reshape"
    yield "slice_scatter", [x, floats(2, 2, 3), 1, 1, 3], "slice; slice; concat"
    yield "slice_scatter", [x, floats(2, 2, 3), 1, 1, None, 3], "pad; select"
    yield "select_scatter", [x, floats(2, 3), 1, 0], "slice; concat"
    yield "split.Tensor chunk", [x, 2, 1], "slice; slice"
    yield "split_with_sizes", [x, [1, 4], 1], "slice; slice"
    yield "unbind.int", [x], "slice; slice; reshape"
    yield "cat", [[x, ints(2, 5, 1)], -1], "cast; concat{{.*}}axis = 2"
    yield "stack", [[x, -x], 1], "reshape; concat{{.*}}axis = 1"
    yield "constant_pad_nd", [x, [1, 2, -1, 0], 7], "slice; pad"
    yield "pad", [x, [1, 2], "circular"], "slice; slice; concat"
    for count in (1, 2, 3):
        arguments = [floats(1, *[3] * count), [2, 1] * count]
        yield f"reflection_pad{count}d", arguments, "slice; reverse; concat"
        yield f"replication_pad{count}d", arguments, "slice; tile; concat"
    yield "repeat", [x, [2, 1, 1, 2]], "tile"
    yield "flip", [x, [0, -1]], "reverse{{.*}}axis = 0; reverse{{.*}}axis = 2"
    yield "unfold", [x, 1, 3, 2], "gather"


def creation():
    x, single = floats(2, 3), {"dtype": torch.float32}
    seven, one, zero = (f"const{{{{.*}}}}dense<{n}.0" for n in (7, 1, 0))
    yield "full", [[2, 3], 7.0], seven
    yield "full_like fill.Scalar", [x, 7], seven
    yield "new_full", [x, [4], 7], seven
    yield "fill.Tensor", [x, floats(1)[0]], "tile"
    yield "scalar_tensor", [7, single], seven
    for name, expected in [("ones", one), ("zeros", zero), ("empty", zero)]:
        yield name.replace("empty", "empty.memory_format"), [[2]], expected
        yield name + "_like", [x], expected
        yield "new_" + name, [x, [4]], expected
    yield "empty_strided", [[2], [1]], zero
    whole = {"dtype": torch.int32}
    yield "arange", [3, whole], "const{{.*}}dense<[0, 1, 2]>"
    yield "arange.start", [2, 4, whole], "const{{.*}}dense<[2, 3]>"
    yield "arange.start_step", [5, 0, -2, whole], "const{{.*}}dense<[5, 3, 1]>"
    yield "linspace", [0, 4, 3, whole], "const{{.*}}dense<[0, 2, 4]>"
    yield "eye", [2, whole], "const{{.*}}[1, 0], [0, 1]"
    yield "eye.m", [1, 3, whole], "const{{.*}}[1, 0, 0]"


def indexing():
    x, indices = floats(4, 3, 2), ints(2, 2, low=0, high=3)
    distinct = torch.tensor([2, -3], dtype=torch.int32)
    yield "embedding", [x[..., 0], indices], "gather"
    yield "index_select", [x, 1, indices[0]], "gather"
    yield "gather", [x[..., 0], 1, Weight(indices.long())], "const{{.*}}xi32>; gather"
    yield (
        "index.Tensor",
        [x, [indices, None, distinct % 2 - 1]],
        "select; mul; add; gather",
    )
    yield "_unsafe_index.Tensor", [x, [None, indices]], "gather"
    yield "index_put", [x, [distinct], floats(3, 2)], "scatter"
    yield (
        "index_put",
        [x, [Weight(torch.tensor([1, 3, 1]))], floats(3, 1, 1)],
        "gather; scatter",
    )
    yield "index_put", [x, [indices], floats(2), True], "equal; select; reduce_sum; add"
    yield "index_put", [x, [x[..., 0] > 0], floats(1)], "select"


FAMILIES = [
    activations,
    arithmetic,
    comparison,
    convolution,
    creation,
    indexing,
    matmul,
    normalization,
    pooling,
    reductions,
    resize,
    slicing,
    transcendental,
    views,
]
