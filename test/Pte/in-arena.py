# RUN: %python %s %t %models %if corpus %{ %corpus/models %}
"""Planned programs give PyTorch's numbers when their tensors lie in the arena."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
PIPELINES = [], ["--xnnpack-partition", "--compile-partitions"]
# Rounding may move their outputs by a step or two.
TOLERANCES = {"quantized": 0.02, "int8_qdq": 0.02}


def run(model, flags, *words):
    name = model.name.split(".")[0]
    module = folder / f"{model.parent.parent.name}-{model.stem}-{len(flags)}.mlirbc"
    command = ["part-opt", model, *flags, "--emit-bytecode", "-o", module]
    subprocess.run(command, check=True)
    arrays, tolerance = model.with_name(name + ".npz"), TOLERANCES.get(name, 0)
    command = ["part-run-in-arena", module, arrays, str(tolerance), *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


models = [x for path in sys.argv[2:] for x in sorted(Path(path).glob("*.pt2"))]
jobs = [(x, flags) for x in models if "custom_op" not in x.name for flags in PIPELINES]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    runs = list(pool.map(lambda job: run(*job), jobs))
wrong = [x for x in runs if x.returncode or "output_0" not in x.stdout]
assert not wrong, "\n".join(map(str, wrong))

for name in "cnn", "transformer":
    collided = run(Path(sys.argv[2], name + ".pt2"), [], "collide")
    assert "MISMATCH" in collided.stdout or "out of range" in collided.stderr, collided
