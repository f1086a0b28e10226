# RUN: %python %s %models %t
"""No partition exceeds its budget, the cuts are the best, and the numbers hold."""

import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from graph_builder import Graph, reasons
from part import names, opt, report
from random_graphs import Function, behaviour, parse

models, scratch = map(Path, sys.argv[1:3])
scratch.mkdir(parents=True, exist_ok=True)
ROUNDS = int(sys.argv[3]) if sys.argv[3:] else 12


class Model(NamedTuple):
    reads: dict  # by node, in order
    sizes: dict  # by node, input or weight
    outputs: set
    text: str


def draw(rng, prefix, has_host_ops):
    """Matrix products, sums and joins of rows of several widths."""
    g, reads, sizes, weights = Graph(prefix), {}, {}, {}

    def note(name, value):
        sizes[name] = 4 * eval(value.spec.removesuffix("xf32").replace("x", "*"))
        return name, value

    pool = [note("x", g.input("1x4xf32"))]
    for i in range(rng.randint(2, 16)):
        name, (a, x) = f"{prefix}_{i}", rng.choice(pool[-3:])
        (b, y), kind = rng.choice(pool), rng.random()
        widths = [int(value.spec.split("x")[1]) for value in (x, y)]
        if kind < 0.5:
            width = rng.choice([2, 4, 8, 16])
            spec = f"{widths[0]}x{width}xf32"
            if spec not in weights or rng.random() < 0.5:
                weights[spec] = note(f"w{i}", g.weight(spec, i))
            b, y = weights[spec]
            made = g.op(name, "aten.mm", x, y, out=f"1x{width}xf32")
        elif kind < 0.7:
            made = g.op(name, "aten.cat", [x, y], 1, out=f"1x{sum(widths)}xf32")
        elif kind < 0.85 and has_host_ops:
            b, made = a, g.unsupported(name, x)
        else:
            b, made = a, g.op(name, "aten.relu", x)
        reads[name] = {a, b}
        pool.append(note(name, made))
    read = set().union(*reads.values())
    outputs = [(n, v) for n, v in pool[1:] if n not in read or rng.random() < 0.1]
    text = g.text(*(value for _, value in outputs))
    return Model(reads, sizes, {name for name, _ in outputs}, text)


def peak(model, ops):
    """By the definition: at each op, sum up all that is needed then or later."""
    read = set().union(*(model.reads[op] for op in ops))
    others = (model.reads[op] for op in model.reads if op not in ops)
    results = model.outputs.union(*others) & set(ops)
    most = 0
    for i, op in enumerate(ops):
        needed = results.union({op}, *(model.reads[later] for later in ops[i:]))
        alive = needed - set(ops[i + 1 :]) | {w for w in read if w[0] == "w"}
        most = max(most, sum(model.sizes[name] for name in alive))
    return most


def crossing(model, ops, cut):
    before, after = (
        set(side).union(*(model.reads[op] for op in side))
        for side in (ops[:cut], ops[cut:])
    )
    return sum(model.sizes[name] for name in before & after if name[0] != "w")


def best_cuts(model, budget):
    """Tries every last piece. Gives the number of pieces and the bytes crossing."""
    ops, best = list(model.reads), [(0, 0)]
    for end in range(1, len(ops) + 1):
        best.append(
            min(
                (best[start][0] + 1, best[start][1] + crossing(model, ops, end))
                for start in range(end)
                if peak(model, ops[start:end]) <= budget
            )
        )
    return best[-1]


def check_cuts(rng):
    drawn = {f"f{i}": draw(rng, f"f{i}", i % 2) for i in range(40)}
    budget = rng.choice([200, 400, 700, 1200, 2000])
    flag = f"--custom-partition=ops=aten.mm,aten.cat,aten.relu memory={budget}"
    result = report(flag, text="".join(model.text for model in drawn.values()))
    why, pieces = reasons(result), {name: [] for name in drawn}
    for partition in result["partitions"]:
        ops = names(partition)
        pieces[ops[0].split("_")[0]].append(ops)
        assert (
            partition["peak_bytes"] == peak(drawn[ops[0].split("_")[0]], ops) <= budget
        )
        assert partition["peak_bytes"] == max(p["bytes"] for p in partition["memory"])
    cut = 0
    for name, model in drawn.items():
        for op in model.reads:
            need = peak(model, [op])
            if not why.get(op, "").startswith("unsupported-op"):
                assert (op in why) == (need > budget), (op, why.get(op), model.text)
                assert op not in why or f"memory: it needs {need} bytes" in why[op]
        if not why.keys() & model.reads:
            ops = list(model.reads)
            crossed = sum(crossing(model, ops, ops.index(p[0])) for p in pieces[name])
            assert (len(pieces[name]), crossed) == best_cuts(model, budget), model.text
            cut += len(pieces[name]) > 1
    return cut


def check_meaning(rng):
    """Lists, regions, side effects, units and kernels that stand alone."""
    ops = {
        "torch.aten.relu": (1, 1, False),
        "torch.aten.mul.Tensor": (2, 1, False),
        "torch.aten.cat": (-3, 1, False),
        "torch.aten.split_with_sizes": (1, -2, False),
        "torch.aten.rand_like": (1, 1, True),
        "torch.aten.index.Tensor": (1, 1, False),
    }
    functions = [
        Function(f"f{i}", rng, ops, rng.randint(4, 30), regions=True, units=True)
        for i in range(25)
    ]
    text = "".join(function.text for function in functions)
    budget = rng.randrange(600, 2000)
    target = scratch / "t.yaml"
    target.write_text("name: t\nops:\n- {op: '*', fuses: aten.relu}")
    backend = rng.choice(
        ["mps-partition=", "neuropilot-partition=", "executor-partition="]
        + [f"custom-partition=target-file={target}"] * 2
    )
    flags = ["--mlir-print-op-generic", "--mlir-print-local-scope"]
    output = opt(
        *flags, f"--{backend} decompose=none optimize=false memory={budget}", text=text
    )
    before, after = parse(opt(*flags, text=text)), parse(output)
    for function in functions:
        assert behaviour(before, function) == behaviour(after, function), function.text
    partitions = report(text=output)["partitions"]
    assert partitions, backend
    for partition in partitions:
        assert partition["peak_bytes"] <= partition["budget_bytes"] == budget, backend


assert sum(check_cuts(random.Random(seed)) for seed in range(ROUNDS)) > ROUNDS
for seed in range(ROUNDS):
    check_meaning(random.Random(seed))

# Real models, cut and lowered, still give PyTorch's numbers.
for name, spec, limit in [
    ("cnn", "FP", "0"),
    ("transformer", "FP", "0"),
    ("quantized", "INT", "0.004"),  # one step of its output
]:
    model, flag = models / f"{name}.pt2", f"--arm-partition=tosa-spec=TOSA-1.0+{spec}"
    whole = report(model, flag)["partitions"]
    budget = max(partition["peak_bytes"] for partition in whole) - 1
    flag += f" memory={budget}"
    pieces = report(model, flag)["partitions"]
    assert len(pieces) > len(whole) and all(p["peak_bytes"] <= budget for p in pieces)
    later = report(model, flag + " tag-only", "--outline-partitions")["partitions"]
    assert later == pieces
    opt(model, flag, "--lower-to-tosa", "-o", scratch / "cut.mlir")
    arrays = [f"--{role}={models / name}.npz" for role in ("input", "expect")]
    subprocess.check_call(
        ["part-run", scratch / "cut.mlir", f"--atol={limit}", *arrays]
    )

# A bracket's floats are not stored, and it is refused by its op.
g = Graph()
x, w = g.dq("dq", g.input("1x64xsi8")), g.dq("dq_w", g.weight("64x32xsi8"))
y = g.q("q", g.op("mm", "aten.mm", x, w, out="1x32xf32"))
(scratch / "t.yaml").write_text("name: t\ndtypes: int8\nmemory: 2144\nops: aten.mm")
flag = f"--custom-partition=target-file={scratch}/t.yaml"
assert report(flag, text=g.text(y))["partitions"][0]["peak_bytes"] == 2048 + 64 + 32
assert g.run(y, flag + " memory=2143")[1]["mm"] == (
    "memory: it needs 2144 bytes (2048 of constants, 96 of activations), "
    "and memory is 2143"
)
text = opt(flag, "--partition-report=file=-", "-o=/dev/null", text=g.text(y))
assert "peak 2.1 KiB, within its budget of 2.1 KiB" in text

# No cut parts a fusion, though the fewest bytes would cross there.
g = Graph()
y = g.op("mm", "aten.mm", g.input("1x64xf32"), g.weight("64x1xf32"), out="1x1xf32")
y = g.op("mul", "aten.mul.Tensor", y, g.weight("1x8xf32"), out="1x8xf32")
y = g.op("mm_1", "aten.mm", y, g.weight("8x8xf32"))
flag = f"--custom-partition=target-file={scratch}/t.yaml memory=600"
for row, first in [
    ("aten.mul", ["mm"]),
    ("{op: aten.mm, fuses: aten.mul}", ["mm", "mul"]),
]:
    (scratch / "t.yaml").write_text(f"name: t\nops: [aten.mm, {row}]")
    taken, why = g.run(y, flag)
    assert len(taken) == 2 and taken[0] == first and not why, (taken, why)

# A dynamic size counts at its bound, and with none it cannot be promised to fit.
DYNAMIC = """func.func @main(%x: !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[?,4],f32> {{
  %s = torch.symbolic_int "s0" {{min_val = 2, max_val = {}}} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0, 4)> : !torch.vtensor<[?,4],f32>
  %y = torch.aten.relu %x : !torch.vtensor<[?,4],f32> -> !torch.vtensor<[?,4],f32> loc("relu")
  return %y : !torch.vtensor<[?,4],f32>
}}"""
flag = "--mps-partition=memory=1KiB"
assert report(flag, text=DYNAMIC.format(32))["partitions"][0]["peak_bytes"] == 1024
assert "needs 1056" in reasons(report(flag, text=DYNAMIC.format(33)))["relu"]
assert "no upper bound" in reasons(report(flag, text=DYNAMIC.format(2**63 - 1)))["relu"]
assert report("--mps-partition", text=DYNAMIC.format(32))["partitions"][0]["dynamic"]

# Ops that a size ties together cannot be cut apart.
g = Graph()
x = g.input("64xf32")
size = g.op("size", "aten.size.int", x, 0, out="!torch.int")
y = g.op("a", "aten.mul.Tensor", x, g.weight("64xf32", 2))
y = g.op("b", "aten.mul.Tensor", y, g.weight("64xf32", 3))
y = g.op("view", "aten.view", y, [size])
(scratch / "t.yaml").write_text("name: t\ntensors_only: true\nops: aten.*")
taken, why = g.run(y, f"--custom-partition=target-file={scratch}/t.yaml memory=800")
assert taken == [["a"], ["b"]] and "no boundary may part" in why["size"], (taken, why)
