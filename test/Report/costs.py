# RUN: %python %s
"""Where the report says that time and memory go, and the advice that depends on the case."""

from graph_builder import Graph
from part import opt, report

XNNPACK = "--xnnpack-partition"


def text_of(module, *flags):
    flags = [*flags, "--partition-report=file=-", "-o", "/dev/null"]
    return " ".join(opt(*flags, text=module).split())


def layers(width):
    """XNNPACK gets 100x8x100 multiply-accumulates, and the host 100x8x`width`."""
    g = Graph()
    x = g.op("turn", "aten.atan", g.input("100x8xf32"))
    x = g.op("view", "aten.view", x, [100, 8])
    large = g.op(None, "aten.linear", x, g.weight("100x8xf32"), None, out="100x100xf32")
    weight = g.weight(f"8x{width}xf32")
    small = g.op("small", "aten.mm", x, weight, out=f"100x{width}xf32")
    moved = g.op("moved", "aten.flip", large, [0])
    return g.text(moved, small), f"{XNNPACK}=op-names-to-skip=small,view,moved"


for width, warns in (1, False), (2, True):
    module, flag = layers(width)
    found = report(flag, text=module)
    assert ("slow_host" in found["totals"]) == warns
    assert ("Warning: the host has over 1%" in text_of(module, flag)) == warns
costs = [(found["nodes"][x["node"]]["name"], x["cost"]) for x in found["host_costs"]]
assert costs == [("moved", 10000), ("small", 1600), ("turn", 800)], costs
assert "or elements 10.0 k aten.flip.default (moved" in text_of(module, flag)
assert "Warning" not in text_of(module)

# Three layers share a weight, which only the cache packs once.
g = Graph()
x, weight = g.input("1x512xf32"), g.weight("512x512xf32")
for i in range(3):
    x = g.op(f"layer{i}", "aten.linear", x, weight, None)
found = report(XNNPACK, "--compile-partitions", text=g.text(x))
assert [x["name"] for x in found["partitions"][0]["products"]] == [
    f"layer{i}" for i in range(3)
]
assert found["program"]["methods"][0]["steps"] == [{"function": "xnnpack_0"}]
assert "about 3.0 MiB, or 1.0 MiB with XNNPACK's weight cache" in text_of(
    g.text(x), XNNPACK, "--compile-partitions"
)


def advice(flag, op, spec, *arguments, out=None, quantizes=False):
    g = Graph()
    x = g.dq(None, g.input(spec)) if quantizes else g.input(spec)
    y = g.op(None, op, x, *(a(g) if callable(a) else a for a in arguments), out=out)
    found = report(flag, text=g.text(g.q(None, y) if quantizes else y))
    return found["refusals"][0]["advice"]


U55 = "--arm-partition=target=ethos-u55-128"
assert "Compute in f32 or f16" in advice(XNNPACK, "aten.abs", "4xsi64")
FP = "--arm-partition=tosa-spec=TOSA-1.0+FP"
assert "name the extension in the spec" in advice(FP, "aten.abs", "4xbf16")
assert advice(U55, "aten.abs", "4xf32").endswith("calibration=samples.npz.")
ones, zeros = [1, 1, 1], [0, 0, 0]
window = lambda g: g.weight("2x2x1x1x1xf32"), None, ones, zeros, ones, False, zeros, 1
plain = f"{XNNPACK}=optimize=false"
assert "optimize on" in advice(plain, "aten.convolution", "1x2x4x4x4xf32", *window)
pool = [1, 1], [1, 1], [0, 0], [1, 1], False
assert "a batch of one" in advice(XNNPACK, "aten.max_pool2d", "2x4x4xf32", *pool)
resize = "aten.upsample_bilinear2d.vec", "1x2x4x4xsi8", [8, 8], False, None
assert "No size helps" in advice(U55, *resize, out="1x2x8x8xf32", quantizes=True)

g = Graph()
x, first = g.input("?x1x4xf32"), g.input("1x1x4xf32")
options = [g.weight("4x4xf32")] * 2, False, 1, 0.0, False, False, False
y = g.op(None, "aten.rnn_tanh.input", x, first, *options, out=[x.spec, first.spec])[0]
assert "The host only repeats the body" in text_of(g.text(y), XNNPACK)
