# RUN: %python %s
"""What a target changes: its forms, Vela's limits, forcing, and the border."""

import re
from collections import Counter
from pathlib import Path

from brackets_text import Function, Grid
from part import opt, report

U55, U85 = (f"--arm-partition=target=ethos-{x}" for x in ("u55-128", "u85-256"))
A, B = Grid(0.02, 3), Grid(0.05, -7)


def ops(*flags, text=None):
    return Counter(
        re.findall(r"= tosa\.(\w+)", opt(*flags, "--lower-to-tosa", text=text))
    )


def bracket(name, shapes, result, *rest, grid=A):
    f = Function()
    f.q(f.op(f"aten.{name}", result, *(f.dq(x, grid) for x in shapes), *rest), grid)
    return re.sub(r"(torch.operator .*)", r'\1 loc("op")', f.text())


WIDE = Grid(1e-4, 0, "si16")
REFUSED = {
    "tosa.matmul of int16": bracket(
        "bmm", [[1, 2, 8], [1, 8, 3]], [1, 2, 3], grid=WIDE
    ),
    "bilinear": bracket(
        "upsample_bilinear2d.vec", [[1, 1, 4, 4]], [1, 1, 8, 8], [8, 8], False, None
    ),
    "the scale is 1.75": bracket(
        "upsample_nearest2d.vec", [[1, 1, 4, 4]], [1, 1, 7, 7], [7, 7], None
    ),
    "a summed size is 65537": bracket(
        "sum.dim_IntList", [[2, 65537]], [2], [1], False, None
    ),
    "a reversed size is 257": bracket("flip", [[2, 257]], [2, 257], [1]),
}
for message, text in REFUSED.items():
    assert message in str(report(U55, text=text)["host"]), message
    assert not report(U85, text=text)["host"], message
    assert not report(U55 + " op-names-to-force=op", text=text)["host"], message
assert (
    "'po' matches no op"
    in opt(U55 + " op-names-to-force=po", text=text, check=False).stderr
)

# x * sigmoid(x) is one table.
f = Function()
x = f.dq([4, 8], A)
f.q(f.op("aten.sigmoid", [4, 8], x), B)
f.q(f.op("aten.mul.Tensor", [4, 8], x, f.dq(f.results.pop(), B)), B)
assert ops(U55, text=f.text()).keys() == {"table"}
assert "mul" in ops("--arm-partition=tosa-spec=TOSA-1.0+INT+u55", text=f.text())

# A convolution does the padding.
f = Function()
weight = f.dq(f.literal([2, 2, 3], "si8", range(12)), Grid(0.1))
rest = None, [1], [0], [1], 1
f.q(f.op("aten.conv1d", [1, 2, 4], f.dq([1, 2, 6], A), weight, *rest), A)
f.q(f.op("aten.constant_pad_nd", [1, 2, 6], f.dq(f.results.pop(), A), [2, 0], 0), A)
f.q(f.op("aten.conv1d", [1, 2, 4], f.dq(f.results.pop(), A), weight, *rest), B)
assert "pad" not in ops(U55, text=f.text())

model = Path(__file__).parents[2] / "Inputs/models/quantized.pt2"
last = ops(model, "--channels-last-io", U55)
assert last["transpose"] < ops(model, U55)["transpose"], last
assert len(report(model, "--channels-last-io", U55)["host"]) == 2
text = bracket("relu", [[1, 2, 3, 4]], [1, 2, 3, 4])
for option, shapes in (
    ("", ["1,3,4,2"] * 2),
    ("inputs", ["1,3,4,2", "1,2,3,4"]),
    ("outputs", ["1,2,3,4", "1,3,4,2"]),
):
    head = re.search(r"func.func.*", opt(f"--channels-last-io={option}", text=text))[0]
    assert re.findall(r"\[(.*?)\]", head) == shapes, head
for flags, message in (
    ([model, U55], "must come before"),
    ([model.with_stem("dynamic")], "needs static sizes"),
):
    assert message in opt(*flags, "--channels-last-io", check=False).stderr
