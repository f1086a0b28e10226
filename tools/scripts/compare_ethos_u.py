"""Prints part-opt's integer TOSA beside ExecuTorch's, model by model.

Each model is quantized by ExecuTorch's Arm quantizer and lowered by both tools.
Arm's reference model runs both results, and Vela compiles them. Errors are the
largest over a few inputs, in steps of the output, against the quantized graph
in PyTorch. part-opt, part-run and vela must be on PATH.

Exits with 1 if part-opt has more partitions, is off by over a step more, leaves
an op on the CPU or takes over 1.05 times the cycles, or if part-run and the
reference model disagree.
"""

import argparse
import csv
import json
import logging
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tosa_reference_model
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
from torchvision import models

TARGETS = {"u55": "ethos-u55-128", "u85": "ethos-u85-256"}
MODELS: dict[str, Callable[[], nn.Module]] = {
    "resnet18": models.resnet18,
    "mobilenet_v2": models.mobilenet_v2,
    "mobilenet_v3": models.mobilenet_v3_small,
    "transformer": lambda: nn.TransformerEncoderLayer(
        64, 4, 256, dropout=0, activation="gelu", batch_first=True
    ),
}
CALIBRATION_INPUTS = 8
MOST_CYCLES = 1.05


@dataclass
class Outcome:
    """The rest is measured only for a model that is one partition."""

    partitions: int
    error: int | None = None
    cpu_ops: int | None = None
    cycles: int | None = None


@dataclass
class Case:
    """A quantized model, with the integers inside its first q and last dq."""

    program: ExportedProgram
    target: EthosUCompileSpec
    inputs: list[Any]
    outputs: list[Any]


def run(*command: object) -> str:
    arguments = [str(part) for part in command]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)}\n{done.stdout}{done.stderr}")
    return done.stdout


def samples(name: str, size: int) -> Tensor:
    if name == "transformer":
        return torch.randn(CALIBRATION_INPUTS, 32, 64)
    blobs = torch.randn(CALIBRATION_INPUTS, 3, 4, 4)
    smooth = nn.functional.interpolate(blobs, size=size, mode="bilinear")
    return smooth + torch.randn_like(smooth) / 2


def build(name: str, batch: Tensor) -> nn.Module:
    """Without real batch-norm statistics, an untrained model gives only zeros."""
    model = MODELS[name]().eval()
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            module.train()
    model(batch)
    return model.eval()


def quantize(name: str, target: str, size: int, checks: int) -> Case:
    torch.manual_seed(0)
    batch = samples(name, size)
    inputs = batch.split(1)
    spec = EthosUCompileSpec(TARGETS[target])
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
    return Case(
        torch.export.export(converted, inputs[:1]),
        spec,
        [to_steps(x, *first.args[1:]).numpy() for x in inputs[:checks]],
        [to_steps(converted(x), *last.args[1:]).numpy() for x in inputs[:checks]],
    )


def run_reference_model(tosa: Path, x: Any) -> Any:
    outputs, status = tosa_reference_model.run(tosa.read_bytes(), [x])
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        sys.exit(f"the reference model gives {status} for {tosa.name}")
    return outputs[0]


def measure(case: Case, tosa: Path) -> tuple[Outcome, list[Any]]:
    """Also returns what the reference model gives."""
    outputs = [run_reference_model(tosa, x) for x in case.inputs]
    errors = np.abs(np.array(outputs, int) - np.array(case.outputs, int))
    folder = tosa.with_suffix("")
    log = run("vela", tosa, *case.target.compiler_flags, f"--output-dir={folder}")
    [summary] = folder.glob("*summary*.csv")
    [row] = csv.DictReader(summary.read_text().splitlines())
    [cpu_ops] = re.findall(r"CPU operators = (\d+)", log)
    cycles = round(float(row["cycles_total"]))
    return Outcome(1, int(errors.max()), int(cpu_ops), cycles), outputs


def lower_with_executorch(case: Case, folder: Path) -> Outcome:
    partitioner = TOSAPartitioner(TosaCompileSpec(case.target.tosa_spec))
    edge = to_edge_transform_and_lower(
        case.program,
        partitioner=[partitioner],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    graph = edge.exported_program().graph_module
    names = [node.target for node in graph.graph.nodes if node.op == "get_attr"]
    if len(names) != 1:
        return Outcome(len(names))
    tosa = folder / "executorch.tosa"
    tosa.write_bytes(getattr(graph, names[0]).processed_bytes)
    return measure(case, tosa)[0]


def lower_with_part_opt(case: Case, folder: Path) -> tuple[Outcome, bool]:
    """Also returns whether part-run gives the reference model's integers."""
    torch.export.save(case.program, folder / "model.pt2")
    run(
        "part-opt",
        folder / "model.pt2",
        f"--arm-partition=tosa-spec={case.target.tosa_spec}",
        f"--partition-report=format=json file={folder}/report.json",
        "--lower-to-tosa",
        f"--export-partitions=dir={folder}",
        f"--export-partitions=dir={folder} format=tosa",
        "-o=/dev/null",
    )
    partitions = len(json.loads((folder / "report.json").read_text())["partitions"])
    if partitions != 1:
        return Outcome(partitions), True
    source, tosa = folder / "tosa_0.mlir", folder / "tosa_0.tosa"
    outcome, outputs = measure(case, tosa)
    agrees = True
    for x, wanted in zip(case.inputs, outputs, strict=True):
        np.savez(folder / "in.npz", input_0=x)
        run(
            "part-run", source, f"--input={folder}/in.npz", f"--output={folder}/out.npz"
        )
        agrees &= np.array_equal(np.load(folder / "out.npz")["output_0"], wanted)
    return outcome, agrees


def shortfalls(ours: Outcome, theirs: Outcome, agrees: bool) -> list[str]:
    found = {
        "no partition": not ours.partitions,
        "more partitions": ours.partitions > theirs.partitions,
        "part-run differs from the reference model": not agrees,
        "ops on the CPU": bool(ours.cpu_ops),
    }
    if ours.error is not None and theirs.error is not None:
        found["a larger error"] = ours.error > theirs.error + 1
    if ours.cycles and theirs.cycles:
        found["more cycles"] = ours.cycles > MOST_CYCLES * theirs.cycles
    return [what for what, is_found in found.items() if is_found]


def print_row(*cells: object) -> None:
    widths = (14, 8, 12, 12, 8, 10, 12)
    texts = ("-" if cell is None else str(cell) for cell in cells)
    print("".join(map(str.ljust, texts, widths)).rstrip(), flush=True)


def compare(name: str, target: str, size: int, checks: int) -> list[str]:
    case = quantize(name, target, size, checks)
    with tempfile.TemporaryDirectory() as folder:
        ours, agrees = lower_with_part_opt(case, Path(folder))
        theirs = lower_with_executorch(case, Path(folder))
    for tool, outcome in (("part-opt", ours), ("ExecuTorch", theirs)):
        print_row(name, target, tool, *vars(outcome).values())
    return [f"{name}, {target}: {what}" for what in shortfalls(ours, theirs, agrees)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--size", type=int, default=224, help="of an image's side")
    parser.add_argument(
        "--checks",
        type=int,
        choices=range(1, CALIBRATION_INPUTS + 1),
        default=2,
        help="how many inputs to measure the error on",
    )
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_row("model", "target", "tool", "partitions", "error", "CPU ops", "cycles")
    problems = [
        problem
        for name in args.models
        for target in args.targets
        for problem in compare(name, target, args.size, args.checks)
    ]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
