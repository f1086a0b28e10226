# RUN: %python %s
"""Where a kernel would differ from PyTorch, others are called. The peers run them."""

import re

from graph_builder import Graph
from part import opt

POOL = "max_pool2d_with_indices"
# An op, its input and other arguments, its results, and what must and must not be called.
CASES = [
    ("sum.dim_IntList", "65xf32", ([0], False, None), "f32", "_to_copy", ""),
    ("sum.dim_IntList", "64xf32", ([0], False, None), "f32", "sum", "_to_copy"),
    ("sum.dim_IntList", "4xsi64", ([0], False, None), "si64", "unsqueeze_copy", ""),
    ("var.correction", "4xf32", ([0], 1, False), "f32", "mean", "var"),
    ("_softmax", "4097xf32", (0, False), "4097xf32", "exp", "_softmax"),
    ("_log_softmax", "?x4xf32", (1, False), "?x4xf32", "log", "_log_softmax"),
    ("_adaptive_avg_pool2d", "1x40x40xf32", ([1, 2],), "1x1x2xf32", "_to_copy", ""),
    ("amax", "?x4xf32", ([1], False), "?xf32", "max", "amax"),
    ("div.Scalar", "4xf32", (41,), "4xf32", "div.Scalar_mode_out", ""),
    ("div.Scalar", "4xf32", (4,), "4xf32", "div.Scalar_out", ""),
    ("pow.Tensor_Scalar", "4xf32", (-0.5,), "4xf32", "rsqrt", "pow"),
    ("pow.Tensor_Scalar", "4xf16", (0.5,), "4xf16", "pow", "sqrt"),
    ("_softmax", "f32", (0, False), "f32", "exp", "_softmax"),
    ("_log_softmax", "f32", (0, False), "f32", "sub", "_log_softmax"),
    ("div.Scalar_mode", "4xf16", (1e-8, "trunc"), "4xf16", "_to_copy", ""),
    ("abs", "4xf32", (), "4xf32", "add", ""),
    ("sign", "4xf32", (), "4xf32", "gt", "sign"),
    ("floor", "4xsi64", (), "4xsi64", "", "floor"),
    (
        POOL,
        "1x2x2xf32",
        ([2], [2], [0], [1], False),
        ["1x1x1xf32", "1x1x1xsi64"],
        "isnan",
        "",
    ),
    (
        POOL,
        "1x1x1xsi8",
        ([2], [2], [1], [2], False),
        ["1x1x1xsi8", "1x1x1xsi64"],
        "where",
        "isnan",
    ),
]


def kernels(g, result):
    text = opt("--lower-to-kernels", text=g.text(result))
    names = re.findall(r'part.kernel = "aten::(.*?)"', text)
    return {"", *names, *(name.partition(".")[0] for name in names)}


for op, given, arguments, out, wanted, unwanted in CASES:
    g = Graph()
    result = g.op("op", f"aten.{op}", g.input(given), *arguments, out=out)
    called = kernels(g, result[0] if isinstance(out, list) else result)
    assert wanted in called and unwanted not in called - {""}, (op, given, called)

# Tensors that may be empty at run time.
g = Graph()
a, b = g.input("2x?xf32"), g.input("?x2xf32")
assert "cat" in kernels(g, g.op("op", "aten.mm", a, b, out="2x2xf32"))
g = Graph()
a = g.input("?x2xf32")
assert "view_copy" in kernels(g, g.op("op", "aten.cat", [a, a], 1, out="?x4xf32"))

# A beta of zero hides a NaN in the addend, so the addend must not be read.
g = Graph()
a = g.input("2x2xf32")
called = kernels(g, g.op("op", "aten.addmm", a, a, a, 0, 2, out="2x2xf32"))
assert "mm" in called and "addmm" not in called, called
