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
    "custom": ["--custom-partition=backend=mine ops=aten.add.*,aten.conv*,aten.view.*"],
    "permuted": ["--permute-memory-formats"],
    "merged": ["--permute-memory-formats", "--merge-memory-formats"],
}
QUANTIZED = ("quantized", "int8_qdq")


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


def check(model, pipeline):
    """Returns what went wrong, if anything."""
    name = model.name.split(".")[0]
    arrays = model.with_name(name + ".npz")
    flags = [f"--input={arrays}", f"--expect={arrays}"]
    if name in QUANTIZED:
        flags.append(f"--atol={2.001 * output_step(model)}")
    elif pipeline == "arm-int":
        return None
    text = transform(model, *PIPELINES[pipeline]) if PIPELINES[pipeline] else b""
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
assert models
with ThreadPoolExecutor(os.cpu_count()) as pool:
    jobs = [pool.submit(check, x, name) for x in models for name in sys.argv[2:]]
    problems = [job.result() for job in jobs if job.result()]
print(*problems, sep="\n")
assert not problems
