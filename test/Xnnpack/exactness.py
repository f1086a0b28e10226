# RUN: %python %s
"""What XNNPACK gets where a later op would show a last bit or a NaN, and its border.

The peers' suite checks the numbers.
"""

from graph_builder import Graph
from part import opt

FLAG = "--xnnpack-partition"
WINDOW = [3, 3], [1, 1], [0, 0]


def plan(first, last, spec="1x2x5x5xf32"):
    """The reason for the op `first` to stay on the host, and XNNPACK's nodes."""
    g = Graph()
    y = first(g, g.input(spec))
    y = g.op(
        "last", f"aten.{last}", y, out=y.spec.replace("f32", "i1") * (last == "isnan")
    )
    flags = FLAG, "--print-xnnpack-graphs", "-o", "/dev/null"
    return g.run(y, FLAG)[1].get("first"), opt(
        *flags, text=g.text(y), check=False
    ).stderr


def largest(g, x):
    return g.op(
        "first", "aten.max_pool2d", x, *WINDOW, [1, 1], False, out="1x2x3x3xf32"
    )


def average(g, x):
    return g.op(
        "first", "aten.avg_pool2d", x, *WINDOW, False, True, None, out="1x2x3x3xf32"
    )


def mean(g, x):
    return g.op("first", "aten.mean.dim", x, [3], False, None, out="1x2x5xf32")


def layer(g, x):
    return g.op("first", "aten.linear", x, g.weight("5x5xf32"), None)


for first, last, words in [
    (largest, "isnan", "would lose a NaN here, and a later op tests for one"),
    (average, "floor", "XNNPACK's average is exact only for a power of two"),
]:
    assert words in plan(first, last)[0]
    assert plan(first, "neg")[0] is None
assert "no exact mean of a dynamic size" in plan(mean, "floor", "1x2x5x?xf32")[0]
assert plan(mean, "neg", "1x2x5x?xf32")[0] is None

assert "Div" in plan(mean, "floor")[1] and "Div" not in plan(mean, "neg")[1]
for last, products in ("isnan", 2), ("neg", 1):
    reason, nodes = plan(layer, last)
    assert reason is None and nodes.count("FullyConnected") == products, nodes

# A call has at most 4,096 arguments, but a partition may hold any number of ops.
g = Graph()
values = [g.input("2xf32")]
for i in range(4200):
    values.append(g.op(f"n{i}", "aten.neg", values[-1]))
assert len(g.run(values[-1], FLAG)[0]) == 1
partitions, host = g.run(values[1:], FLAG, "--compile-partitions")
assert len(partitions) > 1 and not host
