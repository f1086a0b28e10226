# RUN: %python %s
"""Thousands of random graphs keep their meaning, in the fewest partitions."""

import random
from collections import Counter

from part import names, opt, report
from random_graphs import Function, behaviour, fewest_partitions, parse

# (inputs, results, has_effects); a negative count stands for a list.
OPS = {
    "torch.aten.relu": (1, 1, False),
    "torch.aten.mul.Tensor": (2, 1, False),
    "torch.aten.max.dim": (1, 2, False),
    "torch.aten.cat": (-3, 1, False),
    "torch.aten.split_with_sizes": (1, -2, False),
    "torch.aten.ones": (0, 1, False),
    "torch.aten.rand_like": (1, 1, True),
    "torch.aten.atan2": (2, 1, False),
    "torch.aten.topk": (1, 2, False),
    "torch.aten.stack": (-2, 1, False),
    "other.draw": (1, 1, True),
    "other.print": (1, 0, True),
}
FLAGS = ["--allow-unregistered-dialect", "--mlir-print-op-generic"]
FLAGS += ["--mlir-print-debuginfo", "--mlir-print-local-scope"]
AS_IT_IS = "decompose=none optimize=false"


def generate(rng, count, ops, **features):
    functions = [
        Function(f"f{i}", rng, ops, rng.randint(1, 24), **features)
        for i in range(count)
    ]
    return functions, "".join(function.text for function in functions)


def partition(functions, text, *passes):
    """Checks that the passes keep each function's meaning. Returns the report."""
    output = opt(*FLAGS, *passes, text=text)
    assert output == opt(*FLAGS, *passes, text=text), "two runs differ"
    before, after = parse(opt(*FLAGS, text=text)), parse(output)
    for function in functions:
        assert behaviour(before, function) == behaviour(after, function), function.text
    # Reading the output back verifies it.
    return report(FLAGS[0], text=output)


def counts(result, backend):
    return Counter(
        names(p)[0].split("_")[0]
        for p in result["partitions"]
        if p["backend"] == backend
    )


def custom(backend, ops, *options):
    return (
        f"--custom-partition=backend={backend} ops={','.join(ops)} {' '.join(options)}"
    )


def check_minimum(rng):
    functions, text = generate(rng, 250, OPS, regions=True)
    ops = rng.sample([*OPS, "scf.execute_region"], rng.randint(5, len(OPS)))
    result = partition(functions, text, custom("x", ops))
    found = counts(result, "x")
    for function in functions:
        least = fewest_partitions(function.nodes, lambda node: node.op in ops)
        assert found[function.name] == least, (ops, least, function.text)
    assert max(found.values()) > 2
    assert all(op["refused"]["x"]["message"] for op in result["host"])

    steps = [custom("x", ops, "tag-only"), "--outline-partitions"]
    assert partition(functions, text, *steps)["partitions"] == result["partitions"]

    total = len(result["partitions"])
    for blocker in result["blockers"]:
        wider = [
            *ops,
            next(op for op in [*OPS, "scf.execute_region"] if is_named(op, blocker)),
        ]
        least = sum(
            fewest_partitions(function.nodes, lambda node, w=wider: node.op in w)
            for function in functions
        )
        assert blocker["partitions_saved"] == total - least, (ops, blocker)


def is_named(op, blocker):
    return blocker["op"] in (op, op[6:], f"{op[6:]}.default")


def check_stacks(rng):
    """Backends in any order, outlined at once or all at the end."""
    ops = {**OPS, "torch.aten.index.Tensor": (1, 1, False)}
    functions, text = generate(rng, 120, ops, regions=True, units=True)
    for options in [AS_IT_IS, f"{AS_IT_IS} tag-only"]:
        passes = [
            custom("x", rng.sample([*ops, "scf.execute_region"], 4), options),
            f"--mps-partition={options}",
            f"--neuropilot-partition={options} min-ops={rng.randint(0, 3)}",
            f"--executor-partition={options} op-types-to-skip=other.draw",
        ]
        rng.shuffle(passes)
        result = partition(functions, text, *passes, "--outline-partitions")
        assert all(len(op["refused"]) == 4 for op in result["host"])


def check_units(rng):
    functions, text = generate(rng, 200, OPS, units=True)
    result = partition(functions, text, f"--neuropilot-partition={AS_IT_IS}")
    home = {name: p["function"] for p in result["partitions"] for name in names(p)}
    homes = {}
    for node in (node for function in functions for node in function.nodes):
        if node.unit:
            homes.setdefault(node.unit, set()).add(home.get(node.name))
            if not node.op.startswith("torch.quantized"):
                assert (node.name in home) == (node.op == "torch.aten.mul.Tensor")
    assert homes and all(len(places) == 1 for places in homes.values())


def check_metal(rng):
    ops = {**OPS, "torch.aten.index.Tensor": (1, 1, False)}
    functions, text = generate(rng, 300, ops)
    result = partition(functions, text, f"--mps-partition={AS_IT_IS}")
    metal = {n.name for function in functions for n in function.nodes if n.is_metal}
    kernels = [p for p in result["partitions"] if "metal_kernel" in p["tag"]]
    assert metal and sorted(map(names, kernels)) == sorted([name] for name in metal)


CHECKS = [check_minimum] * 8 + [check_stacks] * 3 + [check_units, check_metal]
for seed, check in enumerate(CHECKS):
    check(random.Random(seed))
