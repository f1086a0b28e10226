# RUN: %python %s %models %t
"""A fault planted in one layer is the first that --against names, and the only one.

A third argument is how many layers of each model to try. More arguments are further
models, each with its .npz beside it.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

from arrays import Array, save
from brackets_text import Function, Grid
from part import opt

models, scratch = map(Path, sys.argv[1:3])
LAYERS = int(sys.argv[3]) if sys.argv[3:] else 2
scratch.mkdir(parents=True, exist_ok=True)
ROW = r"^ +(\S+) +(\S+) +(\S+) (steps)? +(\S+)(.*)"


def against(text, model, arrays, *options):
    """The exit status, and the rows of each section by its first words."""
    (scratch / "lowered.mlir").write_text(text)
    command = ["part-run", scratch / "lowered.mlir", f"--against={model}", *options]
    done = subprocess.run(
        [*command, f"--input={arrays}"], capture_output=True, text=True
    )
    assert not done.stderr, done.stderr
    sections = [part.split("\n", 2) for part in done.stdout.split("\n\n")[1:]]
    rows = {title[:8]: re.findall(ROW, body, re.M) for title, _, body in sections}
    return done.returncode, rows.get("Off by t", []), rows.get("Off only", [])


def plant(lines, at):
    """Doubles a float, or inverts an integer, as part of the op on this line."""
    name, rest = lines[at].split(" = ", 1)
    kind, place = re.search(r"(?:->|:) (tensor<\w+>) (loc\(.*)", rest).groups()
    fault = f"tosa.add %was, %was : ({kind}, {kind})"
    if kind.endswith("i8>"):
        fault = f"tosa.bitwise_not %was : ({kind})"
    faulty = [f"%was = {rest}", f"{name} = {fault} -> {kind} {place}"]
    return "\n".join([*lines[:at], *faulty, *lines[at + 1 :]])


COMPUTES = (
    r"= tosa\.(?:\w*conv2d|max_pool2d|table|rescale|matmul) .*(?:f32|i8)> loc\((#\w+)"
)
cases = [models / f"{name}.pt2" for name in ("cnn", "quantized")]
for model in [*cases, *map(Path, sys.argv[4:])]:
    arrays = model.with_suffix(".npz")
    spec = "INT" if "quantized_decomposed" in opt(model) else "FP"
    flags = [f"--arm-partition=tosa-spec=TOSA-1.0+{spec} optimize", "--lower-to-tosa"]
    text = opt(model, *flags)
    assert against(text, model, arrays)[:2] == (0, []), model
    lines = text.splitlines()
    names = dict(re.findall(r'^(#\w+) = loc\("(\w+)"', text, re.M))
    found = [(re.search(COMPUTES, line), i) for i, line in enumerate(lines)]
    layers = {names[match[1]]: i for match, i in found if match}
    assert len(layers) >= 2
    for name in random.Random(0).sample(sorted(layers), min(LAYERS, len(layers))):
        status, off, _ = against(plant(lines, layers[name]), model, arrays)
        assert status == 1 and [row[4] for row in off] == [name], (model, name, off)
        assert bool(off[0][3]) == (spec == "INT")
        assert model not in cases or ".py:" in off[0][5], off


def chain(*offsets):
    """Each layer adds a constant. On one grid, an offset is that many steps."""
    f, grid = Function(), Grid(0.5)
    x = f.argument([32], "si8")
    for i, offset in enumerate(offsets):
        weight = f.dq(f.literal([32], "si8", [offset] * 32), grid)
        y = f.op("aten.add.Tensor", [32], f.dq(x, grid), weight, 1)
        f.lines[-1] += f' loc("layer{i}"("net.py":{10 + i}:0))'
        f.q(y, grid)
        x = f.results.pop()
    f.results.append(x)
    return f.text()


# The figures are arithmetic: 20 steps too many in layer 1, and 5 too few in layer 3.
model = scratch / "model.mlir"
model.write_text(chain(1, 2, 3, 4, 5))
arrays = save(scratch / "in.npz", {"input_0": Array("i1", (32,), range(-16, 16))})
LOWER = ["--arm-partition=tosa-spec=TOSA-1.0+INT", "--lower-to-tosa"]
faulty = opt(*LOWER, text=chain(1, 22, 3, -1, 5))
status, off, heirs = against(faulty, model, arrays)
assert status == 1 and off == [
    ("20", "0", "20", "steps", "layer1", " (aten.add.Tensor, net.py:11)"),
    ("5", "20", "15", "steps", "layer3", " (aten.add.Tensor, net.py:13)"),
], off
assert [row[:3] for row in heirs] == [("0", "20", "20"), ("0", "15", "15")], heirs
assert [row[4] for row in against(faulty, model, arrays, "--atol=2.5")[1]] == ["layer1"]
biased = opt(*LOWER, text=chain(1, 2, 4, 4, 5))
assert [row[4] for row in against(biased, model, arrays)[1]] == ["layer2"]

# Every node is right here, and so is the output, but each cache gets the other's values.
cache = models / "kv_cache.pt2", models / "kv_cache.npz"
lowered = opt(cache[0], "--arm-partition", "--lower-to-tosa")
first, second = re.findall(r"overwrites %arg\d+", lowered)
swapped = second.join(x.replace(second, first) for x in lowered.split(first))
assert against(lowered, *cache) == (0, [], [])
assert against(swapped, *cache) == (1, [], [])

# An error names the file that it is in.
for other, message in [
    (models / "cnn.pt2", "array 'input_0' is"),
    ("none.pt2", "No such"),
]:
    command = ["part-run", model, f"--input={arrays}", f"--against={other}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith(f"{other}: error: {message}")
