"""The benchmark of whole models, against ExecuTorch's files and ONNX Runtime."""

import subprocess
from pathlib import Path
from statistics import geometric_mean

from harness import HERE, Bench, Table, duration, times
from measure import Command
from programs import script

VIDEO = "s3d", "r2plus1d"
MODELS = (
    *("mobilenet_v2", "mobilenet_v3", "mobilenet_v4", "efficientnet_b0"),
    *("convnext_tiny", "convnext_v2_atto", "vit_tiny", "distilbert", "minilm"),
    *("ssdlite", *VIDEO, "lstm", "gru", "whisper", "wav2vec2"),
)


def prepare(bench: Bench, name: str) -> Path:
    """Exports the model, and has ExecuTorch lower it. Later runs reuse both."""
    model = bench.folder / "runtimes" / f"{name}.pt2"
    model.parent.mkdir(exist_ok=True)
    if not model.exists():
        export: Command = [bench.python, HERE / "runtime_models.py", model.parent, name]
        subprocess.run(export, check=True, capture_output=True)
        theirs = model.with_suffix(".peer.pte")
        script(bench, "peer_executorch.py", "xnnpack", model, theirs)
    return model


def runtimes(bench: Bench) -> Table:
    """Our file for XNNPACK, ExecuTorch's and ONNX Runtime, in turns on one thread.

    Targets: at least 0.98x as fast as ExecuTorch's, and 1.5x in the geometric mean; at
    most 1.5x ONNX Runtime's time, and 1x in the mean; in at most twice the weights plus
    the arena.
    """
    heads = "ExecuTorch's", "Faster", "ONNX Runtime", "Our share"
    yield ["Model", "Run", *heads, "Memory", "Estimate", "Error"]
    faster, shares = {}, []
    for name in ["gru"] if bench.is_quick else bench.chosen(MODELS):
        model, ours = prepare(bench, name), bench.folder / "output.pte"
        program = bench.report(model, "--xnnpack-partition", "-o", ours)["program"]
        files = [model.with_suffix(x) for x in (".npz", ".onnx", ".peer.pte")]
        files.insert(2, ours)
        [[onnx, mine, *peer]] = script(
            bench, "time_runtimes.py", *filter(Path.exists, files)
        )
        cells = ["fails", ""]
        if peer:
            faster[name] = peer[0]["seconds"] / mine["seconds"]
            speed = bench.judged(times(faster[name]), faster[name] >= 0.98)
            cells = [duration(peer[0]["seconds"]), speed]
        shares.append(mine["seconds"] / onnx["seconds"])
        allowed = 2 * ours.stat().st_size + program["methods"][0]["arena_bytes"]
        yield [
            *(name, duration(mine["seconds"]), *cells, duration(onnx["seconds"])),
            bench.at_most(shares[-1], 1.5),
            bench.judged(f"{mine['bytes'] / 1e6:,.0f} MB", mine["bytes"] <= allowed),
            f"{program['loaded_bytes_with_cache'] / 1e6:,.0f} MB",
            bench.judged(f"{mine['error']:.0e}", mine["error"] < 1e-3),
        ]
    if faster:
        mean = geometric_mean(faster.values())
        share = bench.at_most(geometric_mean(shares), 1)
        yield [
            "Geometric mean",
            "",
            "",
            bench.judged(times(mean), mean >= 1.5),
            "",
            share,
        ]
    if still := [x for name, x in faster.items() if name not in VIDEO]:
        yield ["Without video", "", "", times(geometric_mean(still))]


SUITES = (runtimes,)
