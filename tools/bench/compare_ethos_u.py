"""Prints part-opt's integer TOSA beside ExecuTorch's, model by model.

Each model is quantized by ExecuTorch's Arm quantizer and lowered by both tools.
Arm's reference model runs both results, and Vela compiles them. Errors are the
largest over a few inputs, in steps of the output, against the quantized graph
in PyTorch. part-opt, part-run and vela must be on PATH.

Exits with 1 if part-opt has more partitions, host ops or cycles, is off by over a
step more, or if part-run and the reference model disagree.
"""

import argparse
import csv
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tosa_reference_model
from edge_models import MODELS
from executorch.backends.arm.ethosu import EthosUCompileSpec
from executorch.backends.arm.quantizer import (
    EthosUQuantizer,
    get_symmetric_quantization_config,
)
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torch import Tensor, nn
from torch.export import ExportedProgram
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

TARGETS = {"u55": "ethos-u55-128", "u85": "ethos-u85-256"}
CALIBRATION_INPUTS = 8
CHECKED_INPUTS = 2


@dataclass
class Outcome:
    """Host ops are those other than q and dq. The error needs one partition."""

    partitions: int
    host_ops: int
    cycles: int
    error: int | None


def run(*command: object) -> str:
    arguments = [str(part) for part in command]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)}\n{done.stdout}{done.stderr}")
    return done.stdout


def samples(shape: tuple[int, ...]) -> Tensor:
    noise = torch.randn(CALIBRATION_INPUTS, *shape)
    if len(shape) < 3:
        return noise
    blobs = torch.randn(CALIBRATION_INPUTS, shape[0], 4, 4)
    return nn.functional.interpolate(blobs, shape[1:], mode="bilinear") + noise / 2


def build(name: str, batch: Tensor) -> nn.Module:
    """Without real batch-norm statistics, an untrained model gives only zeros."""
    model = MODELS[name][0]().eval()
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            module.train()
    model(batch)
    return model.eval()


def quantize(name: str, spec: EthosUCompileSpec, folder: Path) -> ExportedProgram:
    """Saves the model, and the integers inside its first q and its last dq."""
    torch.manual_seed(0)
    batch = samples(MODELS[name][1])
    inputs = batch.split(1)
    quantizer = EthosUQuantizer(spec)
    quantizer.set_global(get_symmetric_quantization_config())
    graph = torch.export.export(build(name, batch), inputs[:1])
    prepared = prepare_pt2e(graph.module(check_guards=False), quantizer)
    for x in inputs:
        prepared(x)
    converted = convert_pt2e(prepared)
    nodes = list(converted.graph.nodes)
    [first] = next(node for node in nodes if node.op == "placeholder").users
    [last] = nodes[-1].all_input_nodes
    to_steps = torch.ops.quantized_decomposed.quantize_per_tensor.default
    checked = inputs[:CHECKED_INPUTS]
    np.savez(
        folder / "steps.npz",
        inputs=[to_steps(x, *first.args[1:]).numpy() for x in checked],
        outputs=[to_steps(converted(x), *last.args[1:]).numpy() for x in checked],
    )
    program = torch.export.export(converted, inputs[:1])
    torch.export.save(program, folder / "model.pt2")
    return program


def run_reference_model(tosa: Path, x: Any) -> Any:
    outputs, status = tosa_reference_model.run(tosa.read_bytes(), [x])
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        sys.exit(f"the reference model gives {status} for {tosa.name}")
    return outputs[0]


def cycles_of(tosa: Path, spec: EthosUCompileSpec) -> int:
    folder = tosa.with_suffix("")
    run("vela", tosa, *spec.compiler_flags, f"--output-dir={folder}")
    [summary] = folder.glob("*summary*.csv")
    [row] = csv.DictReader(summary.read_text().splitlines())
    return round(float(row["cycles_total"]))


def measure(
    files: list[Path], host: list[str], spec: EthosUCompileSpec
) -> tuple[Outcome, list[Any]]:
    """Also returns what the reference model gives."""
    host_ops = sum("quantize_per_tensor" not in op for op in host)
    outcome = Outcome(
        len(files), host_ops, sum(cycles_of(x, spec) for x in files), None
    )
    if len(files) != 1 or host_ops:
        return outcome, []
    steps = np.load(files[0].with_name("steps.npz"))
    outputs = [run_reference_model(files[0], x) for x in steps["inputs"]]
    outcome.error = int(np.abs(np.array(outputs, int) - steps["outputs"]).max())
    return outcome, outputs


def lower_with_executorch(
    program: ExportedProgram, spec: EthosUCompileSpec, folder: Path
) -> Outcome:
    edge = to_edge_transform_and_lower(
        program,
        partitioner=[TOSAPartitioner(TosaCompileSpec(spec.tosa_spec))],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    graph = edge.exported_program().graph_module
    files: list[Path] = []
    host = []
    for node in graph.graph.nodes:
        if node.op == "get_attr":
            files.append(folder / f"executorch_{len(files)}.tosa")
            files[-1].write_bytes(getattr(graph, node.target).processed_bytes)
        elif "EdgeOpOverload" in str(node.target):
            host.append(str(node.target))
    return measure(files, host, spec)[0]


def lower_with_part_opt(spec: EthosUCompileSpec, folder: Path) -> tuple[Outcome, bool]:
    """Also returns whether part-run gives the reference model's integers."""
    run(
        "part-opt",
        folder / "model.pt2",
        f"--arm-partition=target={spec.target}",
        f"--partition-report=format=json file={folder}/report.json",
        "--lower-to-tosa",
        f"--export-partitions=dir={folder}",
        f"--export-partitions=dir={folder} format=tosa",
        "-o=/dev/null",
    )
    report = json.loads((folder / "report.json").read_text())
    files = [folder / f"tosa_{i}.tosa" for i in range(len(report["partitions"]))]
    outcome, outputs = measure(files, [x["op"] for x in report["host"]], spec)
    agrees = True
    for x, wanted in zip(
        np.load(folder / "steps.npz")["inputs"], outputs, strict=False
    ):
        np.savez(folder / "in.npz", input_0=x)
        arrays = f"--input={folder}/in.npz", f"--output={folder}/out.npz"
        run("part-run", folder / "tosa_0.mlir", *arrays)
        agrees &= np.array_equal(np.load(folder / "out.npz")["output_0"], wanted)
    return outcome, agrees


def shortfalls(ours: Outcome, theirs: Outcome, agrees: bool) -> list[str]:
    found = {
        "no partition": not ours.partitions,
        "more partitions": ours.partitions > theirs.partitions,
        "more host ops": ours.host_ops > theirs.host_ops,
        "more cycles": ours.cycles > theirs.cycles,
        "part-run differs from the reference model": not agrees,
    }
    if ours.error is not None and theirs.error is not None:
        found["a larger error"] = ours.error > theirs.error + 1
    return [what for what, is_found in found.items() if is_found]


def print_row(*cells: object) -> None:
    widths = (14, 8, 12, 12, 10, 12, 8)
    texts = ("-" if cell is None else str(cell) for cell in cells)
    print("".join(map(str.ljust, texts, widths)).rstrip(), flush=True)


def compare(name: str, target: str, root: Path) -> tuple[float, list[str]]:
    """Returns the ratio of the cycles, and the shortfalls."""
    spec, folder = EthosUCompileSpec(TARGETS[target]), root / f"{name}-{target}"
    saved = folder / "executorch.json"
    if not saved.exists():
        folder.mkdir(parents=True, exist_ok=True)
        theirs = lower_with_executorch(quantize(name, spec, folder), spec, folder)
        saved.write_text(json.dumps(vars(theirs)))
    theirs = Outcome(**json.loads(saved.read_text()))
    ours, agrees = lower_with_part_opt(spec, folder)
    for tool, outcome in (("part-opt", ours), ("ExecuTorch", theirs)):
        print_row(name, target, tool, *vars(outcome).values())
    problems = [f"{name}, {target}: {x}" for x in shortfalls(ours, theirs, agrees)]
    return ours.cycles / theirs.cycles, problems


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument(
        "--keep",
        type=Path,
        help="a folder that keeps ExecuTorch's results for later runs",
    )
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_row("model", "target", "tool", "partitions", "host ops", "cycles", "error")
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            compare(name, target, args.keep or Path(scratch))
            for name in args.models
            for target in args.targets
        ]
    mean = statistics.geometric_mean(ratio for ratio, _ in results)
    print(f"Geometric mean of the ratios of cycles: {mean:.3f}")
    problems = [problem for _, found in results for problem in found]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
