# RUN: %python %s
"""What reaches XNNPACK in another form. The peers' suite checks the numbers."""

import re

from graph_builder import Graph
from part import opt, report

FLAG = "--xnnpack-partition"


def lower(build, spec):
    """The reasons of the host's ops, and the lines of XNNPACK's graphs."""
    g = Graph()
    y = build(g, g.input(spec))
    flags = FLAG, "--print-xnnpack-graphs", "-o", "/dev/null"
    return g.run(y, FLAG)[1], opt(*flags, text=g.text(y), check=False).stderr


def nodes(build, spec):
    host, text = lower(build, spec)
    assert not host, host
    return re.findall(r"= (\w+)", text)


def convolution(weight, padding, out=None, groups=1):
    def build(g, x):
        filters = g.weight(weight) if isinstance(weight, str) else weight(g)
        ones = [1] * len(padding)
        name = f"aten.conv{len(padding)}d"
        return g.op(
            "conv", name, x, filters, None, ones, padding, ones, groups, out=out
        )

    return build


# Whatever gives a weight is folded, even if it only moves or repeats elements.
def joined(g):
    return g.op(None, "aten.cat", [g.weight("128x256x3x3xf32")] * 2, 0, out=LARGE)


def repeated(g):
    sizes = [256, 256, 3, 3]
    return g.op(None, "aten.expand", g.weight("3x3xf32"), sizes, False, out=LARGE)


def normalized(g):
    types = [LARGE, "256x256x3x1xf32", "256x256x3x1xf32"]
    arguments = g.weight(LARGE), [3], None, None, 0.1
    return g.op(None, "aten.native_layer_norm", *arguments, out=types)[0]


def second_half(g):
    whole = g.weight("512x256x3x3xf32")
    halves = g.op(None, "aten.chunk", whole, 2, 0, out="!torch.list<vtensor>")
    return g.generic("prim.ListUnpack", [halves], [LARGE] * 2)[1]


LARGE = "256x256x3x3xf32"
for weight in joined, repeated, normalized, second_half:
    found = nodes(convolution(weight, [1, 1]), "1x256x4x4xf32")
    assert found == ["Transpose", "Conv", "Transpose"], (weight, found)

# A cast is left to the backend, so the module does not grow.
g = Graph()
wide = g.op(
    None,
    "aten._to_copy",
    g.weight("256x256x3x3xf16"),
    6,
    None,
    None,
    None,
    False,
    None,
    out=LARGE,
)
y = convolution(lambda _: wide, [1, 1])(g, g.input("1x256x4x4xf32"))
assert "_to_copy" in opt(FLAG, text=g.text(y))

# Only groups need sums.
VOLUME = "2x8x4x6x6xf32"
for weight, padding, groups, wanted in [
    ("8x8x3x3x3xf32", [1, 1, 1], 1, ["Conv"]),
    ("8x8x1x3x3xf32", [0, 1, 1], 1, ["Conv"]),
    ("8x8x3x1x1xf32", [1, 0, 0], 1, ["Conv"]),
    ("8x4x3x3x3xf32", [1, 1, 1], 2, ["Conv", "Conv", "Add", "Conv", "Add"]),
]:
    found = nodes(convolution(weight, padding, groups=groups), VOLUME)
    assert [x for x in found if x in ("Conv", "Add")] == wanted, found
WINDOW = [3, 3, 3], [1, 1, 1], [1, 1, 1]
for name, rest, kind in [
    ("aten.max_pool3d", ([1, 1, 1], False), "MaxPool"),
    ("aten.avg_pool3d", (False, False, None), "AvgPool"),
]:
    found = nodes(
        lambda g, x, a=(name, rest): g.op(None, a[0], x, *WINDOW, *a[1]), VOLUME
    )
    assert found.count(kind) == 2, found


def twice(g, x):
    spatial = convolution("8x8x3x3x3xf32", [1, 1, 1])
    return spatial(g, convolution("8x8x3x1x1xf32", [1, 0, 0])(g, x))


# The channels stay last from one layer to the next, also in a batch.
assert nodes(twice, VOLUME).count("Transpose") == 2

# The host cuts along a dynamic depth, but does no product.
host, text = lower(convolution("8x8x3x3x3xf32", [1, 1, 1]), "1x8x?x6x6xf32")
assert "Conv" in text and host, text

# With several dynamic sizes.
assert "Conv" in nodes(convolution("8x8x3xf32", [1]), "?x8x?xf32")
for dims, out in ([2, 3], "?x8xf32"), ([0, 2, 3], "8xf32"), ([3], "?x8x?xf32"):
    nodes(
        lambda g, x, d=dims, o=out: g.op(
            None, "aten.mean.dim", x, d, False, None, out=o
        ),
        "?x8x?x?xf32",
    )
nodes(
    lambda g, x: g.op(None, "aten.group_norm", x, 2, None, None, 0.1, False),
    "?x8x?x?xf32",
)

# No piece of a depthwise filter has over 25 taps.
for channels, size, padding, sizes, out, pieces in [
    (8, 7, 3, "?x?", "?x?", [(3, 7), (2, 7), (2, 7)]),
    (8, 7, 0, "9x9", "3x3", [(3, 7), (2, 7), (2, 7)]),
    (8, 5, 2, "9x9", "9x9", [(5, 5)]),
    (8, 7, 0, "?x?", "?x?", [(7, 7)]),
    (2, 7, 3, "9x9", "9x9", [(7, 7)]),
]:
    build = convolution(
        f"{channels}x1x{size}x{size}xf32",
        [padding] * 2,
        f"1x{channels}x{out}xf32",
        channels,
    )
    text = lower(build, f"1x{channels}x{sizes}xf32")[1]
    found = re.findall(r"f32\[1,(\d),(\d),\d\] packed", text)
    assert sorted(sorted(map(int, x)) for x in found) == sorted(map(sorted, pieces)), (
        text
    )


def transposed(kernel, side):
    def build(g, x):
        w, out = g.weight(f"8x1x{kernel}x{kernel}xf32"), f"1x8x{side}x{side}xf32"
        window = [2, 2], [0, 0], [1, 1], True, [0, 0], 8
        return g.op(None, "aten.convolution", x, w, None, *window, out=out)

    return build


def by_itself(g, x):
    ones = [1, 1]
    return g.op(None, "aten.conv2d", x, x, None, ones, ones, ones, 1, out="2x2x3x3xf32")


def distances(points, p):
    def build(g, x):
        out = f"{points}x{points}xf32"
        return g.op("cdist", "aten._cdist_forward", x, x, p, None, out=out)

    return build, f"{points}x4xf32"


def dilated_pool(g, x):
    return g.op(
        None,
        "aten.max_pool2d",
        x,
        [3, 3],
        [1, 1],
        [1, 1],
        [2, 1],
        False,
        out="1x2x6x8xf32",
    )


assert "DepthwiseConv" in nodes(transposed(4, 12), "1x8x5x5xf32")
assert "ConvTranspose" in nodes(transposed(9, 17), "1x8x5x5xf32")
assert not {"Conv", "DepthwiseConv"} & set(nodes(by_itself, "2x4x3x3xf32"))
assert {"Pad", "MaxPool"} <= set(nodes(dilated_pool, "1x2x8x8xf32"))
# PyTorch itself takes a product for the distances of over 25 points.
assert "Sqrt" in nodes(*distances(26, 2.0))
assert all("cdist" in lower(*distances(*x))[0] for x in [(25, 2.0), (26, 1.0)])


def logarithm(g, x):
    return g.op("log", "aten.log2", x)


assert "Log" in nodes(logarithm, "4xf32")
host, _ = lower(lambda g, x: g.op(None, "aten.floor", logarithm(g, x)), "4xf32")
assert "not exact for a power of 2" in host["log"], host


def windows(g, x):
    x = g.op(None, "aten.view", x, [1, 2, 2, 2, 2, 2, 2, 3], out="1x2x2x2x2x2x2x3xf32")
    x = g.op(None, "aten.permute", x, [0, 1, 3, 5, 2, 4, 6, 7])
    return g.op(None, "aten.relu", g.op(None, "aten.view", x, [8, 24], out="8x24xf32"))


assert "Transpose" in nodes(windows, "1x4x4x4x3xf32")


def written(count, into=lambda g, x: x):
    def build(g, x):
        part = g.op(None, "aten.slice.Tensor", x, 0, 0, count, 1, out=f"{count}xf32")
        part = g.op(None, "aten.neg", part)
        y = g.op("put", "aten.slice_scatter", into(g, x), part, 0, 1, count + 1, 1)
        return g.op(None, "aten.add.Tensor", y, x, 1)

    return build


def zeros(g, x):
    return g.op(None, "aten.new_zeros", x, [8], None, None, None, None)


assert "Concat3" in nodes(written(2), "8xf32")
assert "put" in lower(written(1), "8xf32")[0]
assert nodes(written(0, zeros), "8xf32") == ["Add"]


def masked(items):
    def build(g, x):
        spec = f"{len(items)}xi1"
        literal = f"dense<{items}> : tensor<{spec}>"
        kind = f"!torch.vtensor<[{len(items)}],i1>"
        mask = g.emit(f"torch.vtensor.literal({literal}) : {kind}", spec)
        return g.op("fill", "aten.masked_fill.Scalar", x, mask, 2.0)

    return build


found = nodes(masked([1, 0, 0, 1, 0]), "3x5xf32")
assert found == ["Slice", "Pad", "Slice", "Concat2"], found
assert "over 1024 runs" in lower(masked([0, 1] * 1025), "2050xf32")[0]["fill"]


g = Graph()
mask = g.op(
    None,
    "aten.t",
    g.emit(
        "torch.vtensor.literal(dense<[[1, 0], [0, 0]]> : tensor<2x2xi1>) : !torch.vtensor<[2,2],i1>",
        "2x2xi1",
    ),
)
mask = g.op(None, "aten.reshape", mask, [4], out="4xi1")
y = g.op("fill", "aten.masked_fill.Scalar", g.input("4xf32"), mask, 2.0)
assert "not folded" in g.run(y, f"{FLAG}=optimize=false")[1]["fill"]
assert not g.run(y, FLAG)[1]


def layer(steps, width):
    g = Graph()
    x, first = g.input(f"{steps}x1x{width}xf32"), g.input(f"1x1x{width}xf32")
    weights = [g.weight(f"{width}x{width}xf32", fill) for fill in (1, 2)]
    options = False, 1, 0.0, False, False, False
    types = [x.spec, first.spec]
    y = g.op(None, "aten.rnn_tanh.input", x, first, weights, *options, out=types)[0]
    return g.text(y)


def recurrent(steps, width, flag=FLAG):
    """How often the weights of an RNN are packed."""
    flags = flag, "--print-xnnpack-graphs", "-o", "/dev/null"
    return opt(*flags, text=layer(steps, width), check=False).stderr.count("packed")


assert recurrent(17, 4) == recurrent("?", 4) == recurrent(3, 256) == 2
assert recurrent(16, 4) == 17
assert recurrent(17, 4, f"{FLAG}=require-full") == 18
assert recurrent(17, 4, f"{FLAG}=op-types-to-skip=aten.rnn_tanh.input") == 0

# A round writes its state into the stack, and copies only that state for the next.
program = report(FLAG, "--compile-partitions", text=layer(5000, 64))["program"]
assert "aten::index_put_" in program["kernels"]
advice = [x["advice"] for x in report(FLAG, text=layer(50, 64))["refusals"]]
assert sum("in a loop this costs little" in x.lower() for x in advice) == 2, advice
assert str(program["methods"][0]["steps"]).count("clone") == 3, program

# 30 by 30 pixels have a pointer for each of 9 taps. Depthwise, neighbours share 6.
for weight, groups, pointers in ("8x8x3x3", 1, 9), ("8x1x3x3", 8, 3), ("8x8x1x1", 1, 0):
    g = Graph()
    build = convolution(f"{weight}xf32", [int(pointers > 0)] * 2, groups=groups)
    text = g.text(build(g, g.input("1x8x30x30xf32")))
    [partition] = report(FLAG, "--compile-partitions", text=text)["partitions"]
    assert partition["estimates"]["pointer_bytes"] == 900 * 8 * pointers, partition
