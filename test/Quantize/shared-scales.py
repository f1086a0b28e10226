# RUN: %python %s
"""Layers that share a run-time quantization are taken on both sides of a host op."""

from graph_builder import Graph

OPS = "quantized_decomposed"
for shares_dq in False, True:
    g = Graph()
    x = g.input("4x8xf32")
    chooser = f"{OPS}.choose_qparams_per_token_asymmetric"
    grid = *g.op("choose", chooser, x, 1, out=["4x1xf64", "4x1xsi64"]), -128, 127, 1
    steps = g.op("q", f"{OPS}.quantize_per_token", x, *grid, out="4x8xsi8")
    inputs = [
        g.op("dq", f"{OPS}.dequantize_per_token", steps, *grid, 6, out="4x8xf32")
        for _ in range(2 - shares_dq)
    ]
    a, b = (
        g.op(name, "aten.linear", x, g.dq("weight", g.weight("8x8xsi8")), None)
        for name, x in (("a", inputs[0]), ("b", inputs[-1]))
    )
    y = g.op("sum", "aten.add.Tensor", g.unsupported("host", a), b, 1)
    partitions, reasons = g.run(y, "--xnnpack-partition")
    assert len(partitions) == 2 and list(reasons) == ["host"], reasons
