"""The benchmarks. Each yields the heading of a table, then its rows."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import graphs
from measure import Command, Run, Runs, run_once, side_by_side

HERE = Path(__file__).parent
Table = Iterator[Sequence[str]]

# A small backend: it leaves several ops of each of Llama's layers on the host.
LLAMA_OPS = (
    "aten._softmax.default,aten.add.Tensor,aten.bmm.default,aten.cat.default,"
    "aten.clone.default,aten.expand.default,aten.full.default,aten.mean.dim,"
    "aten.mm.default,aten.mul.Scalar,aten.mul.Tensor,aten.permute.default,"
    "aten.rsqrt.default,aten.select.int,aten.sigmoid.default,aten.slice.Tensor,"
    "aten.sub.Tensor,aten.unsqueeze.default,aten.view.default"
)
TIMING = ["--mlir-timing", "--mlir-output-format=json"]
NO_OUTPUT = ["-o", "/dev/null"]
ARM = "--arm-partition"

# The graph that works a pass hardest, and the flags. The last one is timed.
PIPELINES = [
    ("chain", [ARM]),
    ("alternating", [ARM]),
    ("layers", ["--neuropilot-partition"]),
    ("weights", ["--mps-partition"]),
    ("alternating", [ARM, "--executor-partition"]),
    ("fan", ["--custom-partition=ops=aten.relu.default,aten.mul.Tensor"]),
    ("weights", [ARM + "=tag-only", "--tag-constant-data"]),
    ("alternating", [ARM + "=tag-only", "--outline-partitions"]),
    ("layers", ["--decompose-aten"]),
    ("layers", ["--permute-memory-formats"]),
    ("layers", ["--permute-memory-formats", "--merge-memory-formats"]),
    ("chain", [ARM, "--lower-to-tosa"]),
    ("alternating", [ARM, "--lower-to-tosa"]),
    ("alternating", [ARM, "--partition-report=file=/dev/null"]),
    ("chain", [ARM, "--partition-report=format=json file=/dev/null"]),
    ("chain", [ARM, "--partition-report=format=html file=/dev/null"]),
]


@dataclass
class Bench:
    part_opt: Path
    python: Path
    arm_python: Path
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

    def model(self, kind: str, size: int) -> Path:
        path = self.folder / f"{kind}{size}.pt2"
        if not path.exists():
            draft = path.with_stem("unfinished")
            script = HERE / "export_model.py"
            run_once([self.python, script, kind, str(size), draft], None)
            draft.rename(path)
        return path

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


def pass_seconds(runs: Runs, flag: str) -> float:
    name = flag.removeprefix("--").partition("=")[0]

    def read(run: Run) -> float:
        timers = json.loads(run.stderr[run.stderr.index('[\n{"wall"') :])
        return next(float(t["wall"]["duration"]) for t in timers if t["name"] == name)

    return max(runs.median(read), 1e-4)  # the timer's resolution


def peer_figure(runs: Runs, *keys: str) -> float:
    return runs.median(lambda run: sum(json.loads(run.stdout)[key] for key in keys))


def partition_count(bench: Bench, model: Path, flag: str) -> int:
    command: Command = [bench.part_opt, model, flag, *NO_OUTPUT]
    report = subprocess.check_output(
        [*command, "--partition-report=format=json file=-"]
    )
    return len(json.loads(report)["partitions"])


def llama(bench: Bench) -> Table:
    """Llama from .pt2 to outlined bytecode, against torch.fx's load and grouping.

    Targets at 32 layers: 200x faster in a third of the memory; grouping 10,000x.
    """
    yield [
        *("Layers", "Partitions: part-opt, torch.fx", "part-opt", "torch.fx"),
        *("Faster", "Smaller", "Grouping: part-opt, torch.fx", "Faster"),
    ]
    flag = f"--custom-partition=ops={LLAMA_OPS}"
    for layers in bench.layers:
        model = bench.model("llama", layers)
        bytecode = bench.folder / "output.mlirbc"
        whole, tagging, peer = bench.against_peer(
            [bench.part_opt, model, flag, "--emit-bytecode", "-o", bytecode],
            [bench.part_opt, model, flag + " tag-only", *TIMING, *NO_OUTPUT],
            [bench.python, HERE / "peer_fx.py", model, LLAMA_OPS],
        )
        count, ours = partition_count(bench, model, flag), pass_seconds(tagging, flag)
        if not peer.runs:
            stopped = f"stopped after {duration(bench.limit)}"
            yield [
                str(layers),
                str(count),
                cost(whole),
                stopped,
                "",
                "",
                duration(ours),
            ]
            continue
        total, grouping = peer_figure(peer, "load", "work"), peer_figure(peer, "work")
        faster, smaller = total / whole.seconds, peer.megabytes / whole.megabytes
        is_exempt = layers != 32
        yield [
            str(layers),
            f"{count}, {peer_figure(peer, 'partitions'):.0f}",
            cost(whole),
            f"{duration(total)}, {peer.megabytes:,.0f} MB",
            bench.judged(times(faster), is_exempt or faster >= 200),
            bench.judged(times(smaller), is_exempt or smaller >= 3),
            f"{duration(ours)}, {duration(grouping)}",
            bench.judged(times(grouping / ours), is_exempt or grouping / ours >= 1e4),
        ]


def resnet(bench: Bench) -> Table:
    """ResNet from .pt2 to exported TOSA, against ExecuTorch's Arm flow.

    Target: 20x faster.
    """
    yield [
        "Model",
        "Partitions: part-opt, ExecuTorch",
        "part-opt",
        "ExecuTorch",
        "Faster",
    ]
    depth, spec = 18 if bench.is_quick else 50, "TOSA-1.0+FP"
    model, flag = bench.model("resnet", depth), f"{ARM}=tosa-spec={spec}"
    flags = [flag, "--lower-to-tosa", f"--export-partitions=dir={{{bench.folder}}}"]
    ours, peer = bench.measure(
        [bench.part_opt, model, *flags, *NO_OUTPUT],
        [bench.arm_python, HERE / "peer_executorch.py", model, spec, bench.folder],
    )
    total = peer_figure(peer, "load", "work")
    yield [
        f"ResNet-{depth}",
        f"{partition_count(bench, model, flag)}, {peer_figure(peer, 'partitions'):.0f}",
        cost(ours),
        f"{duration(total)}, {peer.megabytes:,.0f} MB",
        bench.judged(times(total / ours.seconds), total / ours.seconds >= 20),
    ]


def weights(bench: Bench) -> Table:
    """A report on a model with heavy weights, and on the same graph with light ones.

    Targets: under 300 MB, and at most 2x the time.
    """
    yield ["Archive", "Heavy", "Light", "Time"]
    models = [bench.model("stack", w) for w in (512 if bench.is_quick else 4096, 8)]
    heavy, light = bench.on_each(models, ARM, "--partition-report")
    yield [
        f"{models[0].stat().st_size / 1e6:,.0f} MB",
        bench.judged(cost(heavy), heavy.megabytes < 300),
        cost(light),
        bench.at_most(heavy.seconds / light.seconds, 2),
    ]


def overhead(bench: Bench) -> Table:
    """Partitioning and outlining, against reading and printing their own output.

    Target: at most 1.5x the time and the memory.
    """
    yield ["Graph", "Ops", "--arm-partition", "No pass", "Time", "Memory"]
    output, copy = bench.folder / "output.mlir", bench.folder / "copy.mlir"
    for shape in graphs.SHAPES:
        for ops in bench.sizes:
            graph = bench.graph(shape, ops)
            ours, floor = bench.measure(
                [bench.part_opt, graph, ARM, "-o", output],
                [bench.part_opt, output, "-o", copy],
            )
            for path in (graph, output, copy):
                path.unlink()
            yield [
                *(shape, f"{ops:,}", cost(ours), cost(floor)),
                bench.at_most(ours.seconds / floor.seconds, 1.5),
                bench.at_most(ours.megabytes / floor.megabytes, 1.5),
            ]


def growth(bench: Bench) -> Table:
    """What ten times the ops cost: the time of the pass, the memory of the process.

    Targets: at most 13x the time and 11x the memory.
    """
    sizes = max(bench.sizes) // 10, max(bench.sizes)
    yield ["Pass", "Graph", *(f"{ops:,} ops" for ops in sizes), "Time", "Memory"]
    for shape, flags in PIPELINES:
        paths = [bench.graph(shape, ops) for ops in sizes]
        results = bench.on_each(paths, *flags, *TIMING)
        for path in paths:
            path.unlink()
        seconds = [pass_seconds(runs, flags[-1]) for runs in results]
        memory = [runs.megabytes for runs in results]
        yield [
            flags[-1].partition("=ops")[0].removesuffix("file=/dev/null").rstrip("= "),
            shape,
            *(f"{duration(seconds[i])}, {memory[i]:,.0f} MB" for i in (0, 1)),
            bench.at_most(seconds[1] / seconds[0], 13),
            bench.at_most(memory[1] / memory[0], 11),
        ]


SUITES: dict[str, Callable[[Bench], Table]] = {
    suite.__name__: suite for suite in (llama, resnet, weights, overhead, growth)
}
