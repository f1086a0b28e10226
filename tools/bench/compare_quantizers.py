"""Prints what part-opt's quantizer gives for a model, beside ExecuTorch's.

A model is a folder with model.pt2, calibration.npz and evaluation.npz. Both hold
samples as docs/quantizing.md describes them, and the last has the float model's
results as `output_0`. A case is a target and options, such as
"xnnpack quantize=int8" or "ethos-u85-256 min-sqnr=30".

The SQNR is measured on the evaluation samples: in ExecuTorch's runtime with a phone's
settings for XNNPACK, and on Arm's reference model for an Ethos-U. Seconds are those
of the CPU, from the float .pt2 to the .pte, without Vela and Python's imports.
part-opt, part-run and vela must be on PATH.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

PEER = Path(__file__).with_name("peer_quantizer.py")
Row = dict[str, object]


def run(*command: object) -> Row:
    """Returns the seconds and the peak memory of the command."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), stderr=log, stdout=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))}\n{log.read()}")
    seconds = usage.ru_utime + usage.ru_stime
    return {"seconds": round(seconds, 2), "peak_mib": usage.ru_maxrss // 1024}


def read_samples(path: Path) -> list[list[Any]]:
    arrays = np.load(path)
    count = sum(name.startswith("input_") for name in arrays)
    columns = [arrays[f"input_{i}"] for i in range(count)]
    return [list(sample) for sample in zip(*columns, strict=True)]


def sqnr(got: Any, model: Path) -> float:
    want = np.load(model / "evaluation.npz")["output_0"][: len(got)].astype(float)
    return round(10 * math.log10((want**2).sum() / ((got - want) ** 2).sum()), 1)


def run_in_runtime(program: Path, model: Path) -> Row:
    import torch
    from on_device import load

    [loaded] = load([str(program)])
    outputs, times = [], []
    for sample in read_samples(model / "evaluation.npz"):
        outputs.append(loaded.run(*map(torch.tensor, sample))[0].numpy())
        times.append(loaded.seconds)
    return {"sqnr": sqnr(np.stack(outputs), model), "ms": round(1e3 * min(times), 2)}


def apart(function: Callable[..., Row], *arguments: object) -> Row:
    """Keeps this process small, as a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def partition_inputs(module: Path, model: Path) -> list[list[Any]]:
    """Runs the host's ops before the one call, by returning the call's operands."""
    text = module.read_text()
    call = re.search(r"%\w+ = call @tosa_0\((.*)\) : \((.*?)\) -> .*", text)
    assert call
    operands, types = call.groups()
    start = re.sub(
        r"(func.func @main\(.*\)) -> \S+",
        lambda match: f"{match[1]} -> ({types})",
        text[: call.start()],
    )
    end = text.index("\n  }", call.end())
    module.write_text(f"{start}return {operands} : {types}{text[end:]}")
    steps = module.with_suffix(".npz")
    run("part-run", module, f"--input={model}/evaluation.npz", f"--output={steps}")
    return [list(x) for x in zip(*np.load(steps).values(), strict=True)]


def run_on_reference(work: Path, model: Path, port: Any, count: int | None) -> Row:
    import tosa_reference_model

    graph = (work / "tosa_0.tosa").read_bytes()
    outputs = []
    for inputs in partition_inputs(work / "host.mlir", model)[:count]:
        [steps], status = tosa_reference_model.run(graph, inputs)
        if status != tosa_reference_model.GraphStatus.TOSA_VALID:
            sys.exit(f"the reference model gives {status} for {model}")
        outputs.append((steps.astype(float) - port["zero_point"]) * port["scale"])
    return {"sqnr": sqnr(np.stack(outputs), model)}


def measure_ours(model: Path, case: str, work: Path, count: int | None) -> Row:
    target, _, options = case.partition(" ")
    options += f' calibration="{model}/calibration.npz"'
    program, views = work / "ours.pte", work / "report.json"
    last = [f"--partition-report=format=json file={views}", "-o", program]
    first = ["part-opt", model / "model.pt2"]
    if target == "xnnpack":
        row = run(*first, f"--xnnpack-partition={options}", *last)
    else:
        module = work / "host.mlir"
        row = run(*first, f"--arm-partition=target={target} {options}", "-o", module)
        run("part-opt", module, *last)
        export = f"--export-partitions=dir={work} format=tosa"
        run("part-opt", module, "--lower-to-tosa", export, "-o", os.devnull)
    report = json.loads(views.read_text())
    accuracy, [partition, *others] = report["accuracy"], report["partitions"]
    row |= {
        "partitions": 1 + len(others),
        "reported": accuracy["outputs"][0]["sqnr_db"],
    }
    if target == "xnnpack":
        return row | apart(run_in_runtime, program, model)
    row |= {
        "int16": f"{accuracy['int16_tensors']} of {accuracy['tensors']}",
        "cycles": partition["estimates"]["cycles"],
    }
    if others:
        return row
    return row | apart(run_on_reference, work, model, partition["outputs"][0], count)


def measure_peer(model: Path, case: str, work: Path) -> Row:
    target = case.partition(" ")[0]
    scheme = re.search(r"quantize=(dynamic|int16)", case)
    program = work / "peer.pte"
    flow = scheme[1] if scheme else "int8"
    row = run(sys.executable, PEER, model, target, flow, program)
    row |= json.loads(program.with_suffix(".json").read_text())
    return row | (apart(run_in_runtime, program, model) if target == "xnnpack" else {})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("cases", nargs="+", metavar="case")
    parser.add_argument("--peer", action="store_true", help="measure ExecuTorch too")
    parser.add_argument(
        "--samples", type=int, help="how many to run on the slow reference model"
    )
    args = parser.parse_args()
    for case in args.cases:
        with tempfile.TemporaryDirectory() as work:
            rows = {
                "part-opt": measure_ours(args.model, case, Path(work), args.samples)
            }
            if args.peer:
                rows["ExecuTorch"] = measure_peer(args.model, case, Path(work))
        for tool, row in rows.items():
            print(args.model.name, case, tool, json.dumps(row), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
