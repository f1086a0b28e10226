# RUN: %python %s %t
"""Each integer op is accepted, validates, and is within one step of PyTorch.

Where Arm's tools are installed, its reference model must also give the same
integers as part-run, and find nothing that the specification leaves undefined.
"""

import importlib.util
import json
import random
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from brackets import Mode, brackets_for
from program import function_text, load_arrays, save_arrays
from tosa_check import run

MODES = [
    Mode(),
    Mode(zoom=16),
    Mode(zoom=1 / 16),
    Mode(zoom=1e7),
    Mode(zoom=1e-12),
    Mode(magnitude=1e-9),
    Mode(magnitude=1e6),
    Mode(torch.uint8, torch.uint8),
    Mode(torch.int8, torch.int16),
    Mode(torch.int16, torch.int8),
    Mode(torch.int16, torch.int16),
    Mode(torch.int16, torch.int16, zoom=16),
    Mode(zoom=16, has_norms=True),
    Mode(magnitude=1e-4, has_norms=True),
    Mode(magnitude=1e4, has_norms=True),
    Mode(torch.int8, torch.int16, has_norms=True),
    Mode(torch.int16, torch.int8, has_norms=True),
    Mode(torch.int16, torch.int16, has_norms=True),
    Mode(target="ethos-u55-128"),
    Mode(target="ethos-u85-256"),
]


def describe(bracket):
    ops = [op for op in bracket.ops if "quantized" not in op]
    return f"{bracket.prefix} {' '.join(ops)}"


def lower(folder, brackets, mode):
    """Returns the ops that stayed on the host."""
    extension = "+int16" * (
        mode.has_norms or torch.int16 in (mode.inputs, mode.outputs)
    )
    spec = f"tosa-spec=TOSA-1.0+INT{extension} optimize=false"
    spec = f"target={mode.target}" if mode.target else spec
    (folder / "source.mlir").write_text(function_text("@main", brackets))
    run(
        "part-opt",
        folder / "source.mlir",
        f"--arm-partition={spec} decompose=none",
        f"--partition-report=format=json file={folder}/report.json",
        "--lower-to-tosa",
        f"--export-partitions=dir={folder}",
        f"--export-partitions=dir={folder} format=tosa",
        f"-o={folder}/lowered.mlir",
    )
    run("mlir-opt", "--tosa-validate=strict-op-spec-alignment", folder / "tosa_0.mlir")
    host = json.loads((folder / "report.json").read_text())["host"]
    # A sum is refused if its result has finer steps than it has itself.
    is_fine = mode.zoom > 1e6 or mode.magnitude > 1e3
    excuse = "its result has finer steps|a quantized unit moves whole"
    return [
        f"{x['name']} {x['op']} {x['refused']}"
        for x in host
        if "quantized" not in x["op"] and not (is_fine and re.search(excuse, str(x)))
    ]


def compute(path, inputs):
    folder = path.parent
    save_arrays(folder / "in.npz", **{f"input_{i}": x for i, x in enumerate(inputs)})
    run("part-run", path, f"--input={folder}/in.npz", f"--output={folder}/out.npz")
    outputs = load_arrays(folder / "out.npz")
    return [outputs[f"output_{i}"] for i in range(len(outputs))]


def differences_from_pytorch(brackets, outputs):
    wanted = [(bracket, x.tensor) for bracket in brackets for x in bracket.outputs]
    for (bracket, expected), actual in zip(wanted, outputs, strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        error = (actual.long() - expected.long()).abs().max()
        # A norm or a softmax is within 2^-12 of the range.
        limit = 8 if bracket.mode.has_norms and expected.dtype == torch.int16 else 1
        if error > (0 if expected.dtype in (torch.bool, torch.int32) else limit):
            yield f"{describe(bracket)} is off by {error}"


def differences_from_reference_model(folder, inputs):
    import tosa_reference_model

    host = (folder / "lowered.mlir").read_text()
    positions = dict(re.findall(r"(%\w+) = torch_c.to_builtin_tensor %arg(\d+)", host))
    operands = re.search(r"call @tosa_0\((.*?)\)", host)[1].split(", ")
    arguments = [inputs[int(positions[operand])] for operand in operands]
    arguments = [x.view(torch.int8) if x.dtype == torch.uint8 else x for x in arguments]
    source, tosa = folder / "tosa_0.mlir", folder / "tosa_0.tosa"
    arrays = [x.numpy() for x in arguments]
    theirs, status = tosa_reference_model.run(tosa.read_bytes(), arrays)
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        yield f"the reference model gives {status}"
        return
    for i, (a, b) in enumerate(zip(compute(source, arguments), theirs, strict=True)):
        if not np.array_equal(a.numpy().ravel(), b.ravel()):
            yield f"result {i} differs from the reference model's"


def check(folder, mode):
    folder.mkdir(parents=True, exist_ok=True)
    brackets = list(brackets_for(mode))
    inputs = [x.tensor for bracket in brackets for x in bracket.inputs]
    problems = lower(folder, brackets, mode)
    outputs = compute(folder / "lowered.mlir", inputs)
    problems += differences_from_pytorch(brackets, outputs)
    if importlib.util.find_spec("tosa_reference_model"):
        problems += differences_from_reference_model(folder, inputs)
    print(f"{mode}: {len(brackets)} brackets", *problems, sep="\n  ", flush=True)
    return not problems


def main():
    warnings.simplefilter("ignore")
    passed = []
    for i in map(int, sys.argv[2:] or range(len(MODES))):
        random.seed(i)
        torch.manual_seed(i)
        passed.append(check(Path(sys.argv[1]) / str(i), MODES[i]))
    assert all(passed)


if __name__ == "__main__":
    main()
