"""Compares --arm-partition with ExecuTorch's Arm partitioner, model by model.

Both partition the same Edge graph, which for the integer targets is quantized
by ExecuTorch's Arm quantizer. Ops are counted without getitem, q and dq. The
last column is what part-opt makes of the export itself, with its own
decomposition. part-opt must be on PATH, and part_executorch installed.

Exits with 1 if part-opt delegates fewer ops or makes more partitions.
"""

import argparse
import json
import logging
import os
import runpy
import subprocess
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import Any

import torch
from executorch.backends.arm.quantizer import (
    TOSAQuantizer,
    get_symmetric_quantization_config,
)
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from part_executorch.aten_copy import save_aten_copy
from part_executorch.tool import decide
from torch.export import ExportedProgram
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

SPECS = {"FP": "TOSA-1.0+FP", "INT": "TOSA-1.0+INT", "U55": "TOSA-1.0+INT+u55"}


class Recorded(Exception):
    """Ends ExecuTorch's flow before it compiles anything."""


class Recorder(TOSAPartitioner):
    """Saves the Edge graph, and the tag that ExecuTorch gives each op."""

    def __init__(self, spec: str, stem: Path) -> None:
        super().__init__(TosaCompileSpec(spec))
        self.stem = stem

    def partition(self, exported_program: ExportedProgram) -> Any:
        try:
            nodes = save_aten_copy(exported_program, Path(f"{self.stem}.edge.pt2"))
        except Exception:  # which must not pass for a failure of ExecuTorch's
            sys.exit(traceback.format_exc())
        live = super().partition(exported_program).partition_tags
        ops = {}
        for name, node in nodes.items():
            tag = node.meta.get("delegation_tag")
            target = getattr(node.target, "__name__", str(node.target))
            if "quantize_per" not in target:
                ops[name] = {"op": target, "tag": tag if tag in live else None}
        record = {"partitions": len(live), "ops": ops}
        Path(f"{self.stem}.json").write_text(json.dumps(record))
        raise Recorded


def quantized(program: ExportedProgram, spec: str) -> ExportedProgram:
    args, kwargs = program.example_inputs
    quantizer = TOSAQuantizer(TosaCompileSpec(spec))
    quantizer.set_global(get_symmetric_quantization_config())
    prepared = prepare_pt2e(program.module(check_guards=False), quantizer)
    prepared(*args, **kwargs)
    return torch.export.export(convert_pt2e(prepared), args, kwargs)


def record_executorch(model: Path, spec: str, stem: Path) -> None:
    try:
        program = torch.export.load(model)
        targets = [str(node.target) for node in program.graph.nodes]
        if "INT" in spec and not any("quantize_per" in x for x in targets):
            program = quantized(program, spec)
        torch.export.save(program, f"{stem}.pt2")
        to_edge_transform_and_lower(
            program,
            partitioner=[Recorder(spec, stem)],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
    except Recorded:
        pass
    except Exception as error:
        problem = f"{type(error).__name__}: {str(error).strip().splitlines()[0]}"
        Path(f"{stem}.json").write_text(json.dumps({"error": problem[:70]}))


def partitions_of_export(path: str, flag: str) -> int:
    report = "--partition-report=format=json file=-"
    text = subprocess.check_output(["part-opt", path, flag, report, "-o", os.devnull])
    return len(json.loads(text)["partitions"])


def compare(model: Path, target: str, folder: Path) -> bool:
    """Prints one row of the table, and tells whether part-opt is no worse."""
    stem = folder / f"{model.stem}-{target}"
    if not Path(f"{stem}.json").exists():
        record_executorch(model, SPECS[target], stem)
    theirs = json.loads(Path(f"{stem}.json").read_text())
    if "error" in theirs:
        print(f"| {model.stem} | {target} | | fails | | | {theirs['error']} |")
        return True
    flag = f"--arm-partition=tosa-spec={SPECS[target]}"
    ours = decide("part-opt", Path(f"{stem}.edge.pt2"), flag)
    ops = theirs["ops"]
    their_ops = {name for name, op in ops.items() if op["tag"]}
    our_ops = ops.keys() & ours.tags.keys()
    partitions = len(set(ours.tags.values()))
    missed = {
        f"{op['op']} ({', '.join(x['code'] for x in op['refused'].values())})"
        for op in ours.report["host"]
        if op["name"] in their_ops
    }
    print(
        f"| {model.stem} | {target} | {len(ops)} "
        f"| {len(their_ops)} in {theirs['partitions']} "
        f"| {len(our_ops)} in {partitions} "
        f"| {partitions_of_export(f'{stem}.pt2', flag)} "
        f"| {', '.join(sorted(missed))} |",
        flush=True,
    )
    return len(our_ops) >= len(their_ops) and partitions <= theirs["partitions"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="plain .pt2 exports")
    parser.add_argument("--targets", nargs="+", choices=SPECS, default=list(SPECS))
    parser.add_argument("--cache", type=Path, help="keeps ExecuTorch's answers")
    parser.add_argument("--ops", help="a Python file that registers custom ops")
    arguments = parser.parse_args()
    if arguments.ops:
        runpy.run_path(arguments.ops)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print("| Model | Target | Ops | ExecuTorch | part-opt | On the export | Missed |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        verdicts = [
            compare(model, target, folder)
            for target in arguments.targets
            for model in arguments.models
        ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
