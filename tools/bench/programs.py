"""The benchmarks of .pte files, against those that ExecuTorch writes."""

import json
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Table, duration, times
from measure import Command, run_once

FLAGS = {
    "host": [],
    "xnnpack": ["--xnnpack-partition"],
    "u55": ["--arm-partition=target=ethos-u55-128"],
}
# How many times as fast as ExecuTorch's each file must run.
SPEEDS = {
    "mobilenet_v2": 1,
    "mobilenet_v2.int8": 1,
    "resnet50": 1,
    "resnet50.int8": 1,
    "encoder": 1.5,
    "encoder.int8": 1,
    "distilbert": 1.15,
    "smollm2": 1.15,
    "smollm2.8da4w": 1,
}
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


def both_calls(method: Figures) -> str:
    return "{delegate_calls} + {kernel_calls}".format(**method)


def calls(bench: Bench) -> Table:
    """The calls of XNNPACK and of kernels. Target: no more than ExecuTorch's."""
    yield ["Model", "Calls", "ExecuTorch's"]
    for model, *both in both_methods(bench, "xnnpack"):
        counts = [x.get("delegate_calls", inf) + x.get("kernel_calls", 0) for x in both]
        yield [
            model.stem,
            bench.judged(both_calls(both[0]), counts[0] <= counts[1]),
            "fails" if "failure" in both[1] else both_calls(both[1]),
        ]


def peer_program(bench: Bench, name: str, target: str) -> tuple[Command, Path]:
    path = bench.folder / f"{name}.{target}.peer.pte"
    script = HERE / "peer_executorch.py"
    return [bench.python, script, target, bench.model(name), path], path


def runtime(bench: Bench) -> Table:
    """Both files for XNNPACK, in turns in ExecuTorch's runtime, on one thread.

    Targets: no slower, the encoder 1.5x as fast, DistilBERT and a step of SmolLM2
    1.15x; no file over 1% larger. The error is a share of PyTorch's largest output.
    """
    yield ["Model", "Run", "ExecuTorch's", "Faster", "Size", "Error: ours, theirs"]
    for name in bench.chosen(SPEEDS):
        command, theirs = peer_program(bench, name, "xnnpack")
        if not theirs.exists():
            run_once(command, None)
        ours = bench.folder / "output.pte"
        run_once(
            [bench.part_opt, bench.model(name), *FLAGS["xnnpack"], "-o", ours], None
        )
        arrays = bench.folder / f"{name}.npz"
        run = run_once(
            [bench.python, HERE / "time_programs.py", arrays, ours, theirs], None
        )
        assert run
        mine, other = json.loads(run.stdout)
        faster = other["seconds"] / mine["seconds"]
        yield [
            *(name, duration(mine["seconds"]), duration(other["seconds"])),
            bench.judged(times(faster), faster >= SPEEDS[name]),
            bench.at_most(ours.stat().st_size / theirs.stat().st_size, 1.01),
            f"{mine['error']:.1e}, {other['error']:.1e}",
        ]


SUITES = arena, calls, runtime
