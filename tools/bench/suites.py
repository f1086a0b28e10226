"""The benchmarks of partitioning and lowering."""

import json
import os
from pathlib import Path

import graphs
from harness import HERE, NO_OUTPUT, Bench, Table, cost, duration, peer_figure, times
from measure import Run, Runs

# A small backend: it leaves several ops of each of Llama's layers on the host.
LLAMA_OPS = (
    "aten._softmax.default,aten.add.Tensor,aten.bmm.default,aten.cat.default,"
    "aten.clone.default,aten.expand.default,aten.full.default,aten.mean.dim,"
    "aten.mm.default,aten.mul.Scalar,aten.mul.Tensor,aten.permute.default,"
    "aten.rsqrt.default,aten.select.int,aten.sigmoid.default,aten.slice.Tensor,"
    "aten.sub.Tensor,aten.unsqueeze.default,aten.view.default"
)
TIMING = ["--mlir-timing", "--mlir-output-format=json"]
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
    ("chain", [ARM + "=optimize=false"]),
    ("chain", ["--custom-partition=ops=aten.* memory=512"]),
    ("weights", ["--xnnpack-partition"]),
    ("weights", ["--xnnpack-partition", "--compile-partitions"]),
    ("dense", ["--export-program=file=/dev/null"]),
    ("layers", ["--decompose-aten"]),
    ("layers", ["--permute-memory-formats"]),
    ("layers", ["--permute-memory-formats", "--merge-memory-formats"]),
    ("chain", [ARM, "--lower-to-tosa"]),
    ("alternating", [ARM, "--lower-to-tosa"]),
    ("alternating", [ARM, "--partition-report=file=/dev/null"]),
    ("chain", [ARM, "--partition-report=format=json file=/dev/null"]),
    ("chain", [ARM, "--partition-report=format=html file=/dev/null"]),
]


def pass_seconds(runs: Runs, flag: str) -> float:
    name = flag.removeprefix("--").partition("=")[0]

    def read(run: Run) -> float:
        timers = json.loads(run.stderr[run.stderr.index('[\n{"wall"') :])
        return next(float(t["wall"]["duration"]) for t in timers if t["name"] == name)

    return max(runs.median(read), 1e-4)  # the timer's resolution


def partition_count(bench: Bench, model: Path, flag: str) -> int:
    return len(bench.report(model, flag, *NO_OUTPUT)["partitions"])


def llama(bench: Bench) -> Table:
    """Llama from .pt2 to outlined bytecode, against torch.fx's load and grouping.

    Targets at 32 layers: 1,000x faster in a third of the memory; grouping 10,000x.
    """
    yield [
        *("Layers", "Partitions: part-opt, torch.fx", "part-opt", "torch.fx"),
        *("Faster", "Smaller", "Grouping: part-opt, torch.fx", "Faster"),
    ]
    flag = f"--custom-partition=ops={LLAMA_OPS}"
    for layers in bench.layers:
        model = bench.model(f"llama-{layers}")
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
            bench.judged(times(faster), is_exempt or faster >= 1000),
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
    model, flag = bench.model(f"resnet{depth}"), f"{ARM}=tosa-spec={spec}"
    flags = [flag, "--lower-to-tosa", f"--export-partitions=dir={{{bench.folder}}}"]
    ours, peer = bench.measure(
        [bench.part_opt, model, *flags, *NO_OUTPUT],
        [bench.arm_python, HERE / "peer_tosa.py", model, spec, bench.folder],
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
    models = [bench.model(f"stack-{w}") for w in (512 if bench.is_quick else 4096, 8)]
    heavy, light = bench.on_each(models, ARM, "--partition-report")
    yield [
        f"{models[0].stat().st_size / 1e6:,.0f} MB",
        bench.judged(cost(heavy), heavy.megabytes < 300),
        cost(light),
        bench.at_most(heavy.seconds / light.seconds, 2),
    ]


def overhead(bench: Bench) -> Table:
    """Partitioning and outlining, against reading its input and printing its output.

    Target: at most 1.5x the time and the memory.
    """
    yield ["Graph", "Ops", "--arm-partition", "Reading, printing", "Time", "Memory"]
    output, copy = bench.folder / "output.mlir", bench.folder / "copy.mlir"
    for shape in graphs.SHAPES:
        for ops in bench.sizes:
            graph = bench.graph(shape, ops)
            ours, reading, copying, rereading = bench.measure(
                [bench.part_opt, graph, ARM, "-o", output],
                [bench.part_opt, graph, *NO_OUTPUT],
                [bench.part_opt, output, "-o", copy],
                [bench.part_opt, output, *NO_OUTPUT],
            )
            for path in (graph, output, copy):
                path.unlink()
            floor = reading.seconds + max(copying.seconds - rereading.seconds, 0)
            memory = reading.megabytes + max(copying.megabytes - rereading.megabytes, 0)
            yield [
                *(
                    shape,
                    f"{ops:,}",
                    cost(ours),
                    f"{duration(floor)}, {memory:,.0f} MB",
                ),
                bench.at_most(ours.seconds / floor, 1.5),
                bench.at_most(ours.megabytes / memory, 1.5),
            ]


def growth(bench: Bench) -> Table:
    """What ten times the ops cost: the time of the pass, the memory of the process.

    Targets: at most 12x the time and 11x the memory.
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
            bench.at_most(seconds[1] / seconds[0], 12),
            bench.at_most(memory[1] / memory[0], 11),
        ]


def interpreter(bench: Bench) -> Table:
    """All of part-run on one core, against one warm call of eager PyTorch.

    Target: at most twice the time.
    """
    yield ["Model", "part-run", "PyTorch", "Ratio"]
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    names = ["mobilenet_v2", "resnet50", "distilbert"]
    for name in ["encoder"] if bench.is_quick else bench.chosen(names):
        model = bench.model(name)
        arrays = model.with_suffix(".npz")
        flags = f"--input={arrays}", f"--expect={arrays}"
        ours, theirs = bench.measure(
            [*one_core, bench.part_opt.with_name("part-run"), model, *flags],
            [*one_core, bench.python, HERE / "peer_eager.py", model, arrays],
        )
        eager = peer_figure(theirs, "seconds")
        ratio = bench.at_most(ours.seconds / eager, 2)
        yield [name, cost(ours), duration(eager), ratio]


SUITES = llama, resnet, weights, interpreter, overhead, growth
