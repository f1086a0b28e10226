# RUN: %python %s
"""A plan is judged by the work that it leaves on the host, and by its calls."""

from graph_builder import Graph
from part import report


def plan(graph, result, flag):
    found = report(flag, text=graph.text(result))
    host = [x["op"].split(".")[1] for x in found["host"]]
    advised = found["optimize"]["foldable"] + found["optimize"]["replaceable"]
    return len(found["partitions"]), host, advised


def convolution_after_a_host_op(size):
    """XNNPACK takes the convolution once its filter has been folded."""
    graph = Graph()
    x = graph.op(None, "aten.relu", graph.input(f"1x4x{size}x{size}xf32"))
    x = graph.op(None, "aten.atan", x)
    weight = graph.weight("4x4x3x3xf32", 2)
    scaled = graph.op(None, "aten.mul.Tensor", weight, weight)
    y = graph.op(None, "aten.conv2d", x, scaled, None, [1, 1], [1, 1], [1, 1], 1)
    return plan(graph, y, "--xnnpack-partition")


# 144 multiply-accumulates for each pixel, against 4,096 for a call. Where the
# original graph wins, the report does not advise the option that is already on.
assert convolution_after_a_host_op(32) == (2, ["atan"], 0)
assert convolution_after_a_host_op(2) == (1, ["atan", "conv2d"], 0)

# A partition that would only transpose a weight is not made.
for flag in "--arm-partition", "--arm-partition=target=vgf":
    graph = Graph()
    weight = graph.op(None, "aten.permute", graph.weight("256x256xf32"), [1, 0])
    y = graph.op(None, "aten.mm", graph.input("?x256xf32"), weight)
    assert plan(graph, y, flag)[0] == 0
