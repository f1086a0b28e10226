# RUN: %python %s %models plain arm arm-int
"""Each model gives PyTorch's numbers, before and after each kind of pass.

Takes a folder of models and the names of the pipelines to try.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PIPELINES = {
    "plain": [],
    "arm": ["--arm-partition", "--lower-to-tosa"],
    "arm-int": ["--arm-partition=tosa-spec=TOSA-1.0+INT", "--lower-to-tosa"],
    "neuropilot": ["--neuropilot-partition"],
    "mps": ["--mps-partition"],
    "executor": ["--mps-partition", "--executor-partition"],
    "custom": [
        "--custom-partition=backend=mine ops=aten.add.*,aten.conv*,aten.view.*,"
        "aten.linear.*,aten.addmm.*,aten.mm.*"
    ],
    "permuted": ["--permute-memory-formats"],
    "merged": ["--permute-memory-formats", "--merge-memory-formats"],
}
QUANTIZED = ("quantized", "int8_qdq")
# TOSA 1.0 has no dynamic sizes.
DYNAMIC = ("dynamic", "dynamic_batch")
# What shows that a pipeline did its work, since the host alone is right too.
MARKS = {
    "arm": rb"= tosa\.",
    "arm-int": rb"= tosa\.",
    "neuropilot": rb'part.backend = "neuropilot"',
    "mps": rb'part.backend = "mps"',
    "executor": rb'part.backend = "executor"',
    "custom": rb'part.backend = "mine"',
}


def transform(model, *flags):
    return subprocess.run(
        ["part-opt", model, *flags], capture_output=True, check=True
    ).stdout


def output_step(model):
    text = transform(model, "--mlir-elide-resource-strings-if-larger=0").decode()
    scale = re.findall(r"dequantize_per_tensor %\w+, (%[\w.+-]+),", text)[-1]
    return float(
        re.search(re.escape(scale) + r" = torch.constant.float (\S+)", text)[1]
    )


def name_of(model):
    return model.name.split(".")[0]


def is_idle(model, pipeline, text):
    """Whether the pipeline left alone a model that it has work in."""
    if pipeline in MARKS:
        is_exempt = pipeline == "arm" and name_of(model) in DYNAMIC
        return not is_exempt and not re.search(MARKS[pipeline], text)
    has_convolution = re.search(rb"aten\.conv(2d|olution)\b", text)
    return has_convolution and text == transform(model)


def check(model, pipeline):
    """Returns what went wrong, if anything."""
    name = name_of(model)
    arrays = model.with_name(name + ".npz")
    flags = [f"--input={arrays}", f"--expect={arrays}"]
    if name in QUANTIZED:
        flags.append(f"--atol={2.001 * output_step(model)}")
    text = transform(model, *PIPELINES[pipeline]) if PIPELINES[pipeline] else b""
    if is_idle(model, pipeline, text):
        return f"{model.name}, {pipeline}: nothing was delegated or changed"
    done = subprocess.run(
        ["part-run", "-" if text else model, *flags],
        input=text,
        capture_output=True,
        check=False,
    )
    if done.returncode == 0 and b"output_0" in done.stdout:
        return None
    return f"{model.name}, {pipeline}:\n{(done.stdout + done.stderr).decode()}"


models = [
    x for x in sorted(Path(sys.argv[1]).glob("*.pt2")) if "custom_op" not in x.name
]
runs = [
    (model, pipeline)
    for model in models
    for pipeline in sys.argv[2:]
    if pipeline != "arm-int" or name_of(model) in QUANTIZED
]
assert {pipeline for _, pipeline in runs} == set(sys.argv[2:])
with ThreadPoolExecutor(os.cpu_count()) as pool:
    jobs = [pool.submit(check, *run) for run in runs]
    problems = [job.result() for job in jobs if job.result()]
print(*problems, sep="\n")
assert not problems
