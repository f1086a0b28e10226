"""The benchmarks of .pte files, against those that ExecuTorch writes."""

import json
import subprocess
from collections.abc import Iterator
from math import inf
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from harness import HERE, NO_OUTPUT, Bench, Table, cost, duration, peer_figure, times
from measure import Command

FLAGS = {
    "host": [],
    "xnnpack": ["--xnnpack-partition"],
    "u55": ["--arm-partition=target=ethos-u55-128"],
}
EDGE_MODELS = "mobilenet_v2", "resnet50", "encoder"
# How many times as fast as ExecuTorch's each file must run.
SPEEDS = {
    "mobilenet_v2": 1,
    "mobilenet_v2.int8": 1,
    "resnet50": 1,
    "resnet50.int8": 1,
    "encoder": 1.5,
    "distilbert": 1.15,
    "smollm2": 1.15,
}
Figures = dict[str, Any]


def script(bench: Bench, name: str, *arguments: str | Path) -> list[Any]:
    """The lines of JSON that it prints."""
    command = [bench.python, HERE / name, *arguments]
    printed = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    return list(map(json.loads, printed.splitlines()))


def commands(bench: Bench, name: str, target: str) -> tuple[Command, Command]:
    """Ours and ExecuTorch's. The last word of each is the file that it writes."""
    model, theirs = bench.model(name), bench.folder / f"{name}.{target}.peer.pte"
    return (
        [bench.part_opt, model, *FLAGS[target], "-o", bench.folder / "output.pte"],
        [bench.python, HERE / "peer_executorch.py", target, model, theirs],
    )


def both_files(bench: Bench, name: str) -> tuple[Path, Path]:
    """For XNNPACK. ExecuTorch's is kept from one run to the next."""
    ours, theirs = commands(bench, name, "xnnpack")
    subprocess.check_call(ours)
    if not Path(theirs[-1]).exists():
        subprocess.run(theirs, check=True, capture_output=True)
    return Path(ours[-1]), Path(theirs[-1])


def peer_file(bench: Bench, model: Path) -> Path:
    return bench.folder / f"{model.stem}.corpus.peer.pte"


def both_methods(bench: Bench, target: str) -> Iterator[tuple[Path, Figures, Figures]]:
    """Each model of the corpus that we take, with what both programs hold."""
    path = bench.folder / "output.pte"
    pairs = [x for model in bench.corpus for x in (model, peer_file(bench, model))]
    peers = script(bench, "peer_executorch.py", target, *pairs)
    for model, theirs in zip(bench.corpus, peers, strict=True):
        try:
            report = bench.report(model, *FLAGS[target], "-o", path)
        except subprocess.CalledProcessError:
            continue  # part-opt has said why
        yield model, report["program"]["methods"][0], theirs


def pte(bench: Bench) -> Table:
    """From a .pt2 to a .pte, against ExecuTorch from the loaded model.

    Targets: 100x as fast, 500x in the geometric mean, in a fifth of the memory.
    """
    yield ["Model", "For", "part-opt", "ExecuTorch", "Faster", "Smaller"]
    ratios = []
    for model in bench.chosen([*EDGE_MODELS, "llama-32"]):
        for name, target in (
            (model, "host"),
            (model, "xnnpack"),
            (f"{model}.int8", "xnnpack"),
        ):
            ours, peer = bench.measure(*commands(bench, name, target))
            seconds, smaller = (
                peer_figure(peer, "work"),
                peer.megabytes / ours.megabytes,
            )
            ratios.append(seconds / ours.seconds)
            yield [
                *(name, target, cost(ours)),
                f"{duration(seconds)}, {peer.megabytes:,.0f} MB",
                bench.judged(times(ratios[-1]), ratios[-1] >= 100),
                bench.judged(times(smaller), smaller >= 5),
            ]
    mean = geometric_mean(ratios)
    yield ["Geometric mean", "", "", "", bench.judged(times(mean), mean >= 500), ""]


def ethos(bench: Bench) -> Table:
    """To a .pte for an Ethos-U55, against Vela alone on our .tosa, and ExecuTorch.

    Target: at most 1.15x Vela's time.
    """
    yield ["Model", "part-opt", "Vela alone", "Time", "ExecuTorch", "Faster"]
    for model in bench.chosen(EDGE_MODELS):
        command, theirs = commands(bench, f"{model}.u55", "u55")
        export = f"--export-partitions=dir={{{bench.folder}}} format=tosa"
        subprocess.check_call([*command[:-2], export, *NO_OUTPUT])
        alone: Command = [
            *("vela", bench.folder / "tosa_0.tosa", "--output-dir", bench.folder),
            *("--accelerator-config=ethos-u55-128", "--config=Arm/vela.ini"),
            *("--system-config=Ethos_U55_High_End_Embedded", "--output-format=raw"),
            "--memory-mode=Shared_Sram",
        ]
        ours, vela, peer = bench.measure(command, alone, theirs)
        seconds = peer_figure(peer, "work")
        yield [
            *(model, duration(ours.seconds), duration(vela.seconds)),
            bench.at_most(ours.seconds / vela.seconds, 1.15),
            *(duration(seconds), times(seconds / ours.seconds)),
        ]


def copying(bench: Bench) -> Table:
    """Heavy weights: 4 GiB to a .pte against `cp`, and 1 GB to a .tosa.

    Targets: at most 2x the time in under 400 MB; at most 1.2x the weights' memory.
    """
    yield ["To", "Archive", "part-opt", "cp", "Ratio"]
    large, small = (
        ("stack-256",) * 2 if bench.is_quick else ("stack-5800", "stack-2800")
    )
    model, output = bench.model(large), bench.folder / "output.pte"
    for target in "host", "xnnpack":
        command = commands(bench, large, target)[0]
        ours, copy = bench.measure(command, ["cp", model, output])
        yield [
            *(f".pte, {target}", f"{model.stat().st_size / 1e6:,.0f} MB"),
            bench.judged(cost(ours), ours.megabytes < 400),
            duration(copy.seconds),
            bench.at_most(ours.seconds / copy.seconds, 2) + " the time",
        ]
    output.unlink()
    model = bench.model(small)
    export = f"--export-partitions=dir={{{bench.folder}}} format=tosa"
    [ours] = bench.on_each([model], "--arm-partition", export)
    megabytes = model.stat().st_size / 1e6
    share = bench.at_most(ours.megabytes / megabytes, 1.2)
    yield [".tosa", f"{megabytes:,.0f} MB", cost(ours), "", share + " the weights"]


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
    """The calls of XNNPACK and of kernels.

    Target: no more than in a file of ExecuTorch's that runs, unless ours is faster.
    """
    yield ["Model", "Calls", "ExecuTorch's", "Faster"]
    for model, *both in both_methods(bench, "xnnpack"):
        counts = [x.get("delegate_calls", inf) + x.get("kernel_calls", 0) for x in both]
        is_met, speed = counts[0] <= counts[1], ""
        if not is_met and (arrays := model.with_suffix(".npz")).exists():
            files = bench.folder / "output.pte", peer_file(bench, model)
            [[mine, *other]] = script(bench, "time_programs.py", arrays, *files)
            faster = other[0]["seconds"] / mine["seconds"] if other else inf
            is_met, speed = faster > 1, times(faster) if other else "does not run"
        yield [
            model.stem,
            bench.judged(both_calls(both[0]), is_met),
            "fails" if "failure" in both[1] else both_calls(both[1]),
            speed,
        ]


def runtime(bench: Bench) -> Table:
    """Both files for XNNPACK, in turns, on one thread and with the weight cache on.

    Targets: no slower, the encoder 1.5x as fast, DistilBERT and a step of SmolLM2
    1.15x; no file over 1% larger. The error is a share of PyTorch's largest output.
    """
    yield ["Model", "Run", "ExecuTorch's", "Faster", "Size", "Error: ours, theirs"]
    for name in bench.chosen(SPEEDS):
        ours, theirs = both_files(bench, name)
        arrays = bench.folder / f"{name}.npz"
        [[mine, other]] = script(bench, "time_programs.py", arrays, ours, theirs)
        faster = other["seconds"] / mine["seconds"]
        yield [
            *(name, duration(mine["seconds"]), duration(other["seconds"])),
            bench.judged(times(faster), faster >= SPEEDS[name]),
            bench.at_most(ours.stat().st_size / theirs.stat().st_size, 1.01),
            f"{mine['error']:.1e}, {other['error']:.1e}",
        ]


SUITES = pte, ethos, copying, arena, calls, runtime
