"""What all benchmarks share: their settings and inputs, and how figures are shown."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import graphs
from measure import Command, Runs, run_once, side_by_side

HERE = Path(__file__).parent
NO_OUTPUT = ["-o", "/dev/null"]
# Its heading, then its rows.
Table = Iterator[Sequence[str]]


@dataclass
class Bench:
    part_opt: Path
    python: Path
    arm_python: Path
    corpus: list[Path]
    models: list[str]  # if not empty, the only ones to measure
    folder: Path
    runs: int
    limit: float
    sizes: list[int]
    layers: list[int]
    is_quick: bool
    misses: list[str] = field(default_factory=list)

    def measure(self, *commands: Command) -> list[Runs]:
        return side_by_side(commands, self.runs)

    def on_each(self, inputs: Sequence[Path], *flags: str) -> list[Runs]:
        commands = [[str(self.part_opt), str(x), *flags, *NO_OUTPUT] for x in inputs]
        return self.measure(*commands)

    def against_peer(self, *commands: Command) -> list[Runs]:
        return side_by_side(commands, self.runs, self.limit)

    def model(self, name: str) -> Path:
        path = self.folder / f"{name}.pt2"
        if not path.exists():
            run_once([self.python, HERE / "export_model.py", self.folder, name], None)
        return path

    def chosen(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in (self.models or [name])]

    def report(self, *arguments: str | Path) -> Any:
        flag = "--partition-report=format=json file=-"
        return json.loads(subprocess.check_output([self.part_opt, *arguments, flag]))

    def graph(self, shape: str, ops: int) -> Path:
        path = self.folder / f"{shape}{ops}.mlir"
        with path.open("w") as file:
            graphs.write(shape, ops, file)
        return path

    def judged(self, text: str, holds: bool) -> str:
        """Marks a figure that falls short of its target."""
        if not holds:
            self.misses.append(text)
        return text if holds else f"**{text}**"

    def at_most(self, ratio: float, target: float) -> str:
        return self.judged(times(ratio), ratio <= target)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def cost(runs: Runs) -> str:
    return f"{duration(runs.seconds)}, {runs.megabytes:,.0f} MB"


def peer_figure(runs: Runs, *keys: str) -> float:
    return runs.median(lambda run: sum(json.loads(run.stdout)[key] for key in keys))
