# RUN: %python %s
"""Multiply-accumulates of each family of op, worked out by hand."""

from graph_builder import Graph
from part import report


def work(*arguments, text):
    return report(*arguments, text=text)["totals"]["multiply_accumulates"]


def check(expected, op, *arguments, out, splits=True):
    """A tuple stands for a float input of that shape."""
    graph = Graph()

    def spec(shape):
        return "x".join([*map(str, shape), "f32"])

    def given(item):
        if isinstance(item, list):
            return list(map(given, item))
        return graph.input(spec(item)) if isinstance(item, tuple) else item

    outs = list(map(spec, out if isinstance(out, list) else [out]))
    text = graph.text(*graph.op("op", f"aten.{op}", *map(given, arguments), out=outs))
    assert work(text=text) == expected, (op, arguments, work(text=text))
    if splits:
        assert work("--decompose-aten", text=text) == expected, (op, arguments)


# A batch of 2, with 3 inputs and 5 hidden units, for each gate.
X, H, NO_BIAS = (2, 3), (2, 5), [None, None]
GATE = 2 * 5 * (3 + 5)
check(3 * GATE, "gru_cell", X, H, (15, 3), (15, 5), *NO_BIAS, out=H)
check(4 * GATE, "lstm_cell", X, [H, H], (20, 3), (20, 5), *NO_BIAS, out=[H, H])
check(GATE, "rnn_relu_cell", X, H, (5, 3), (5, 5), *NO_BIAS, out=H)
LAYER = [False, 1, 0.0, False, False, False]
STATE = (1, 2, 5)
check(
    7 * GATE,
    "rnn_tanh.input",
    (7, 2, 3),
    STATE,
    [(5, 3), (5, 5)],
    *LAYER,
    out=[(7, 2, 5), STATE],
)

check(2 * 3 * 4 * 5, "addbmm", (3, 5), (2, 3, 4), (2, 4, 5), 1, 1, out=(3, 5))
check(3 * 5 * 4, "inner", (3, 4), (5, 4), out=(3, 5))
check(2 * 5 * 12, "tensordot", (2, 3, 4), (3, 4, 5), [1, 2], [0, 1], out=(2, 5))
check(0, "outer", (3,), (4,), out=(3, 4))
check(2 * 3 * 4, "linalg_vecdot", (2, 3, 4), (2, 3, 4), 1, out=(2, 4), splits=False)
check(2 * 6 * 12, "bilinear", (2, 3), (2, 4), (6, 3, 4), None, out=(2, 6), splits=False)
check(24 + 40, "linalg_multi_dot", [(2, 3), (3, 4), (4, 5)], out=(2, 5), splits=False)
check(3 * 27, "linalg_matrix_power", (3, 3), 5, out=(3, 3), splits=False)
check(2 * 3 * 4, "_int_mm", (2, 3), (3, 4), out=(2, 4), splits=False)
check(
    5 * 2 * 4 * 9,
    "conv_tbc",
    (7, 2, 3),
    (3, 3, 4),
    (4,),
    0,
    out=(5, 2, 4),
    splits=False,
)
# Six rows meet a 24x8 and an 8x8 weight, and each meets 3 keys and 3 values.
ROWS = (2, 3, 8)
check(
    6 * (192 + 64) + 6 * 2 * 3 * 8,
    "_native_multi_head_attention",
    ROWS,
    ROWS,
    ROWS,
    8,
    2,
    (24, 8),
    (24,),
    (8, 8),
    (8,),
    None,
    False,
    True,
    None,
    out=[ROWS, (0,)],
    splits=False,
)

for expected, equation, shapes, result in [
    (2 * 3 * 4 * 5, "bij,bjk->bik", [(2, 3, 4), (2, 4, 5)], (2, 3, 5)),
    (2 * 3 * 4 * 5, "...ij, jk", [(2, 3, 4), (4, 5)], (2, 3, 5)),
    (24 + 40, "ij,jk,kl->il", [(2, 3), (3, 4), (4, 5)], (2, 5)),
    (3 * 4, "ij,jk->k", [(2, 3), (3, 4)], (4,)),
    (4, "i,i->", [(4,), (4,)], ()),
    (0, "ij,ij->ij", [(2, 3), (2, 3)], (2, 3)),
    (0, "ij->j", [(2, 3)], (3,)),
]:
    check(expected, "einsum", equation, shapes, None, out=result)

for expected, op, shapes in [
    (4 * 4 * 5 * 3 * 3 * 2, "conv_2d_nhwc_hwcf", ["1x6x6x2", "3x3x2x5", "1x4x4x5"]),
    (4 * 4 * 5 * 3 * 3 * 2, "conv_2d_nchw_fchw", ["1x2x6x6", "5x2x3x3", "1x5x4x4"]),
    (4 * 4 * 2 * 3 * 3, "depthwise_conv_2d_nhwc_hwc", ["1x6x6x2", "3x3x2", "1x4x4x2"]),
    (4 * 4 * 2 * 3 * 3, "depthwise_conv_2d_nchw_chw", ["1x2x6x6", "2x3x3", "1x2x4x4"]),
    (
        4 * 4 * 10 * 3 * 3,
        "depthwise_conv_2d_nhwc_hwcm",
        ["1x6x6x2", "3x3x2x5", "1x4x4x2x5"],
    ),
    (4 * 4 * 3 * 3, "conv_2d", ["6x6", "3x3", "4x4"]),
    (3 * 4, "vecmat", ["3", "3x4", "4"]),
]:
    a, b, c = (f"memref<{shape}xf32>" for shape in shapes)
    text = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) {{
      linalg.{op} ins(%a, %b : {a}, {b}) outs(%c : {c})
      return
    }}"""
    assert work(text=text) == expected, op
