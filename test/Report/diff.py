# RUN: %python %s %models %S/../Compatibility/Inputs %t
"""A diff names what an edit did and nothing else, and the gate closes on worse."""

import json
import random
import sys
from collections import Counter
from pathlib import Path

from graph_builder import Graph
from part import opt, report

models, stored, scratch = map(Path, sys.argv[1:])
scratch.mkdir(parents=True, exist_ok=True)
old = scratch / "old.json"
NPU = "--custom-partition=backend=npu ops=aten.mm,aten.relu,aten.add.Tensor"


def model(layers):
    """A layer is an op and its width. Names and modules count up, as export's do."""
    g, counts = Graph(), Counter()
    x = skip = g.input("1x8xf32")
    for i, (op, width) in enumerate(layers):
        name = f"{op}_{counts[op]}".removesuffix("_0") + f'"("{i}"'
        counts[op] += 1
        if op == "mm":
            weight = g.weight(f"{x.spec.split('x')[1]}x{width}xf32")
            x = skip = g.op(name, "aten.mm", x, weight, out=f"1x{width}xf32")
        elif op == "add":
            x = g.op(name, "aten.add.Tensor", x, skip, 1)
        else:
            x = g.op(name, f"aten.{op}", x)
    return g.text(x).replace('"")', '"))')


def save(*arguments, text=None):
    old.write_text(json.dumps(report(*arguments, text=text)))


def compare(*arguments, text=None, options="format=json", baseline=old):
    flag = f"--partition-report=file=- baseline={baseline} {options}"
    return opt(*arguments, flag, "-o=/dev/null", text=text, check=False)


def diff(*arguments, **more):
    return json.loads(compare(*arguments, **more).stdout)["diff"]


def moves(result):
    return Counter(
        {
            (c["op"].split(".")[1], c["from"], c["to"]): c["count"]
            for c in result["changes"]
        }
    )


# Random edits, some way apart, renumber all that follows them.
OPS = {"mm": "npu", "relu": "npu", "add": "npu", "tanh": "host", "sigmoid": "host"}
for seed in range(25):
    rng = random.Random(seed)
    layers = [(rng.choice(list(OPS)), rng.choice([4, 8, 16])) for _ in range(60)]
    save(NPU, text=model(layers))
    expected, is_insertion = Counter(), seed % 2
    for at in [rng.randrange(start, start + 5) for start in (50, 28, 5)]:
        op = rng.choice(["relu", "tanh", "sigmoid"])
        if is_insertion:
            layers.insert(at, (op, 0))
            expected[op, None, OPS[op]] += 1
        elif layers[at][0] not in ("mm", "add"):
            op, _ = layers.pop(at)
            expected[op, OPS[op], None] += 1
    assert moves(diff(NPU, text=model(layers))) == expected, seed

# An op that moves is told from its like, under its old name and its new.
layers = [("mm", 8), ("relu", 0), ("mm", 4), ("relu", 0), ("mm", 8), ("relu", 0)]
save(NPU, text=model(layers))
edited = model([("relu", 0), *layers])
skipping = NPU + " op-names-to-skip=relu_2"
first, second = diff(skipping, text=edited)["changes"]
assert (first["name"], first["old_name"]) == ("relu_2", "relu_1"), first
assert (first["from"], first["to"], first["code"]) == ("npu", "host", "skipped")
assert (second["name"], second["from"], second["to"]) == ("relu", None, "npu")
lines = compare(skipping, text=edited, options="").stdout.splitlines()
assert len(lines) <= 12 and lines[0].endswith("old.json: worse"), lines
assert "  npu -> host: 1 x aten.relu.default (relu_2, was relu_1)" in lines


def gate(options, text=None):
    done = compare(NPU + options, text=text or model(layers), options="fail-if-worse")
    assert done.returncode == ("error" in done.stderr) and "Against" in done.stdout
    return done.stderr


assert not gate("") and not gate("", edited) and not gate(" memory=1MB")
assert "partitions rose from 1 to 2" in gate(" op-names-to-skip=relu")
assert "on the host rose from 0 to 64" in gate(" op-names-to-skip=mm")
assert "ops on the host rose from 0 to 1" in gate(" op-names-to-skip=relu_2")
save(NPU + " op-names-to-skip=mm", text=model(layers))
assert not gate(" op-names-to-skip=relu_2,mm_2")  # more ops, and less work
assert "was skipped" in compare(NPU, text=model(layers), options="").stdout
save(NPU + " memory=400", text=model(layers))
assert not gate(" memory=400") and "the baseline's budget is 400" in gate("")
shrunk = opt(NPU, text=model(layers)).replace(
    "part.tag =", "part.memory = 9, part.tag ="
)
assert "its budget is 9" in compare(text=shrunk, options="fail-if-worse").stderr

# Work that falls from the first backend to the second is a loss, though the host gets none.
CPU = "--custom-partition=backend=cpu ops=aten.mm,aten.relu"
IDLE = "--custom-partition=backend=npu ops=aten.tanh"
text = model([("mm", 4), ("relu", 0)])
save(NPU, CPU, text=text)
assert not diff(NPU, CPU, text=text)["worse"]
assert diff(IDLE, CPU, text=text)["worse"] == [
    "2 ops fell to a later backend, as mm did from npu to cpu"
]
# XNNPACK is the CPU, so it does not matter that the NPU's pass is gone.
assert "from npu to xnnpack" in diff("--xnnpack-partition", text=text)["worse"][0]
# The way back is a gain.
save(IDLE, CPU, text=text)
assert not diff(NPU, CPU, text=text)["worse"]

# A released report is a baseline, however it was saved. Pieces count as their op.
released = stored / "classifier-v1.json"
flags = [models / "classifier.pt2", "--arm-partition"]
for encoding in ("utf-8", "utf-8-sig", "utf-16"):
    old.write_bytes(released.read_text().replace("\n", "\r\n").encode(encoding))
    assert compare(*flags, options="").stdout.endswith("old.json: no change\n")
assert not diff(flags[0], "--arm-partition=decompose=all")["changes"]
changes = diff(flags[0], "--arm-partition=op-names-to-skip=conv2d_1")["changes"]
assert [(c["name"], c["to"]) for c in changes] == [("conv2d_1", "host")], changes

whole = json.loads(released.read_text())
for text, message in [
    ("3 partitions", "it is not JSON"),
    ("[]", "it has no list 'partitions'"),
    (json.dumps(whole | {"version": 2}), "a later version"),
    (json.dumps(whole | {"totals": {}}), "no 'totals'"),
    (json.dumps(whole | {"nodes": []}), "a node that it lacks"),
]:
    old.write_text(text)
    done = compare(*flags)
    assert done.returncode == 1 and message in done.stderr and not done.stdout, message
assert "cannot read the baseline" in compare(*flags, baseline=scratch / "no").stderr
done = opt(*flags, "--partition-report=fail-if-worse", check=False)
assert done.returncode == 1 and "needs baseline=" in done.stderr
old.write_text(released.read_text())
done = opt(*flags, f"--partition-report=baseline={old} file={old}", check=False)
assert done.returncode == 1 and old.read_text() == released.read_text()
