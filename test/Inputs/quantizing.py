"""Small float graphs and samples for them, for the quantizer's tests."""

import math
import random
import struct

from arrays import Array, load, save
from graph_builder import Graph, tensor
from part import opt

SHAPE = (4, 32)


def numbers(count, deviation=1.0):
    """They are exact in f32."""
    items = (random.gauss(0, deviation) for _ in range(count))
    return [struct.unpack("f", struct.pack("f", x))[0] for x in items]


def weight(graph, spec, items):
    data = struct.pack(f"<{len(items)}f", *items).hex()
    literal = f'torch.vtensor.literal(dense<"0x{data}"> : tensor<{spec}>)'
    return graph.emit(f"{literal} : {tensor(spec)}", spec)


def linear(graph, name, x, gains=(1,) * 32):
    """`gains` scales each output channel."""
    items = [gain * item for gain in gains for item in numbers(32, 32**-0.5)]
    parameters = weight(graph, "32x32xf32", items), graph.weight("32xf32", 0)
    return graph.op(name, "aten.linear", x, *parameters)


def network(gains=(1,) * 32):
    """Three layers. The second undoes the `gains` of the first."""
    graph = Graph()
    x = linear(graph, "first", graph.input("4x32xf32"), gains)
    x = graph.op("relu", "aten.relu", x)
    items = [
        item / gain
        for _ in gains
        for item, gain in zip(numbers(32, 0.2), gains, strict=True)
    ]
    parameters = weight(graph, "32x32xf32", items), graph.weight("32xf32", 0)
    x = graph.op("second", "aten.linear", x, *parameters)
    return graph.text(linear(graph, "third", x))


def samples(count=16, shape=SHAPE):
    return Array("f4", (count, *shape), numbers(count * math.prod(shape)))


def saved(path, count=16):
    return save(path, {"input_0": samples(count)})


def sqnr(runner, text, quantized, inputs):
    """Compares the float module with the quantized one, as part-run gives both."""
    want, got = (runner.outputs(x, inputs)["output_0"] for x in (text, quantized))
    assert want.shape == got.shape == load(inputs)["input_0"].shape
    error = sum((a - b) ** 2 for a, b in zip(want.items, got.items, strict=True))
    return 10 * math.log10(sum(x * x for x in want.items) / error)


def refuses(message, text, *flags):
    done = opt(*flags, "-o", "/dev/null", text=text, check=False)
    assert done.returncode == 1 and message in done.stderr, (message, done.stderr[:999])
    assert done.stderr.count("error:") == 1, done.stderr[:999]
