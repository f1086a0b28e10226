"""Takes a saved Source through part-opt and part-run, and compares with PyTorch.

part-run can hide what TOSA leaves undefined, so where Arm's tools are installed,
the partitions of TOSA 1.0 also run on its reference model.
"""

import importlib.util
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from random_programs import SCOPE, load_source

CALL = re.compile(r"(%\w+)(?::(\d+))? = call @(tosa_\d+)\((.*)\) : \((.*)\) -> (.*)")


class Refused(Exception):
    pass


class Wrong(Exception):
    pass


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode == 1 and "error: " in done.stderr:
        raise Refused(done.stderr.splitlines()[0].partition("error: ")[2])
    if done.returncode:
        raise Wrong(f"{command[0]} gave {done.returncode}: {done.stderr[:200]}")


def compute(model, inputs):
    outputs = model.with_name("out.npz")
    run("part-run", model, f"--input={inputs}", f"--output={outputs}")
    return dict(np.load(outputs))


def compare(name, got, wanted, share, step=0):
    """A float may be off by `step`, and by a share of the largest."""
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        raise Wrong(f"{name} is {got.dtype}{list(got.shape)}")
    is_close = got == wanted
    if wanted.dtype.kind == "f":
        largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0.1))
        limit = step + share * largest
        is_close = np.isclose(got.astype(float), wanted, 0, limit, equal_nan=True)
    if not is_close.all():
        raise Wrong(
            f"{name} has {got[~is_close][:3]}, not {wanted[~is_close][:3]}, in "
            f"{(~is_close).sum()} of {got.size} elements"
        )


def check_steps(source, got):
    """A step is lost or won in each op, so each is judged on the inputs that it had."""
    values = source.tensors()
    for i, line in enumerate(source.lines):
        name, _, text = line.partition(" = ")
        wanted = eval(text, dict(SCOPE), values).numpy()
        step = source.steps.get(name, 0)
        compare(line, got[f"output_{i}"], wanted, 1e-6, step)
        values[name] = torch.from_numpy(got[f"output_{i}"])


def partition_calls(lowered, inputs):
    """Each partition's name, and its arguments and results in part-run."""
    text = lowered.read_text()
    calls, values, types = [], [], []
    for result, count, name, operands, *signature in CALL.findall(text):
        operands = re.findall(r"%[\w#]+", operands)
        results = [f"{result}#{i}" for i in range(int(count or 1))]
        calls.append((name, len(operands), len(results)))
        values += operands + results
        types += re.findall(r"tensor<.*?>", " ".join(signature))
    head, rest = re.split(r"(?<=\)) -> .*\{\n", text, maxsplit=1)
    end = f"return {', '.join(values)} : {', '.join(types)}"
    rest = re.sub(r"return .*", end, rest, count=1)
    lowered.write_text(f"{head} -> ({', '.join(types)}) {{\n{rest}")
    arrays = compute(lowered, inputs)
    tensors = (arrays[f"output_{i}"] for i in range(len(values)))
    for name, *counts in calls:
        yield name, *([next(tensors) for _ in range(count)] for count in counts)


def check_reference_model(lowered, inputs, share):
    import tosa_reference_model

    for name, arguments, results in partition_calls(lowered, inputs):
        source, tosa = (lowered.with_name(name + end) for end in (".mlir", ".tosa"))
        run("tosa-opt", source, f"--tosa-serialize=tosa-flatbuffer-filename={tosa}")
        theirs, status = tosa_reference_model.run(tosa.read_bytes(), arguments)
        if status != tosa_reference_model.GraphStatus.TOSA_VALID:
            raise Wrong(f"the reference model gives {status.name} for {name}")
        for ours, other in zip(results, theirs, strict=True):
            other = other.reshape(ours.shape).astype(ours.dtype)
            compare(f"{name} on the reference model", other, ours, share)


def check(model, target, share=None, uses_reference=True):
    """Raises Refused or Wrong. Returns whether the reference model ran too."""
    source, inputs = load_source(model), model.with_suffix(".npz")
    if share is None:
        share = 1e-2 if "float16" in repr(source) else 1e-4
    with tempfile.TemporaryDirectory() as folder:
        lowered = Path(folder) / "lowered.mlir"
        lowering = ["--lower-to-tosa", f"--export-partitions=dir={folder}"]
        # Arm's tosa-opt has a later MLIR, which spells bools in hex another way.
        lowering.append("--mlir-print-elementsattrs-with-hex-if-larger=-1")
        run("part-opt", model, target, *lowering * ("arm" in target), "-o", lowered)
        got = compute(lowered, inputs)
        if source.kind == "quantized":
            check_steps(source, got)
        for name, wanted in np.load(inputs).items():
            if re.match("(alt_)?(output|state)_", name) and source.kind != "quantized":
                compare(name, got[name], wanted, share)
        if "TOSA-1.1" in target or not CALL.search(lowered.read_text()):
            return False
        if not (uses_reference and importlib.util.find_spec("tosa_reference_model")):
            return False
        check_reference_model(lowered, inputs, share)
        return True
