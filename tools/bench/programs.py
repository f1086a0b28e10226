"""The benchmarks of .pte files, against those that ExecuTorch writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Table
from measure import run_once

FLAGS: dict[str, list[str]] = {"host": []}
Figures = dict[str, Any]


def both_methods(bench: Bench, target: str) -> Iterator[tuple[Path, Figures, Figures]]:
    """Each model of the corpus, with what our program and ExecuTorch's hold."""
    path = bench.folder / "output.pte"
    pairs = [x for model in bench.corpus for x in (model, path)]
    peer = run_once([bench.python, HERE / "peer_executorch.py", target, *pairs], None)
    assert peer
    for model, line in zip(bench.corpus, peer.stdout.splitlines(), strict=True):
        report = bench.report(model, *FLAGS[target], "-o", path)
        yield model, report["program"]["methods"][0], json.loads(line)


def arena(bench: Bench) -> Table:
    """The planned memory with no delegate, inputs and outputs included.

    Targets: at most ExecuTorch's; within 5% of the lower bound for nine models in ten.
    """
    yield ["Model", "Arena, bytes", "Over the bound", "ExecuTorch's", "Share"]
    near = 0
    for model, ours, theirs in both_methods(bench, "host"):
        size, other = ours["arena_bytes"], theirs.get("arena_bytes")
        excess = size / ours["lower_bound_bytes"] - 1
        near += excess <= 0.05
        yield [
            *(model.stem, f"{size:,}", f"{excess:.1%}"),
            f"{other:,}" if other else "fails",
            bench.at_most(size / other, 1) if other else "",
        ]
    count = len(bench.corpus)
    yield ["Within 5%", "", bench.judged(f"{near} of {count}", near >= 0.9 * count)]


SUITES = (arena,)
