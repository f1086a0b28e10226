# RUN: %python %s %t 0 60 500047 500487
"""Random programs, from our .pte in ExecuTorch's runtime, against eager PyTorch.

usage: random_programs.py FOLDER FIRST_SEED COUNT [SEED...]

Each runs on the host alone, and with XNNPACK. Programs that are in FOLDER already are not drawn again.
"""

import sys

sys.path.pop(0)  # the generator has this file's name

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import runtime
import torch
from random_programs import SCOPE, load_source, save_program

# What the docs say is refused.
LIMITS = re.compile(
    r"cannot follow the write|elements share memory|changes the shape of an input"
    r"|adaptive_max_pool|upsample_bicubic2d"
)


def check_steps(source, path):
    """A step is lost or won in each op, so each is judged on the inputs that it had."""
    values = source.tensors()
    inputs = [values[name] for name in source.inputs]
    results = runtime.execute(runtime.load_method(path), inputs)
    for line, got in zip(source.lines, results, strict=True):
        name, _, text = line.partition(" = ")
        want = eval(text, dict(SCOPE), values)
        runtime.assert_close(line, got, want, atol=source.steps.get(name, 0) * 1.01)
        values[name] = got


def check(model, path):
    source = load_source(model)
    if source.kind == "quantized":
        check_steps(source, path)
    else:
        share = 1e-2 if "float16" in repr(source) else 1e-4
        arrays = runtime.load_arrays(model.with_suffix(".npz"))
        runtime.check(path, arrays, rtol=share, atol=share / 10)


def verdict(model, path, flags):
    done = subprocess.run(
        ["part-opt", model, *flags, "-o", path], capture_output=True, text=True
    )
    if done.returncode == 1 and "error: " in done.stderr:
        return "refused", done.stderr.splitlines()[0].partition("error: ")[2]
    problem = done.stderr or runtime.in_child(lambda: check(model, path))
    return ("wrong", problem) if problem or done.returncode else ("right", None)


def main(folder, first, count, *more):
    counts, failed = Counter(), False
    for seed in [*range(int(first), int(first) + int(count)), *map(int, more)]:
        model = save_program(seed, folder)
        for flags in [[], ["--xnnpack-partition"]] if model else []:
            with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
                outcome, why = verdict(model, Path(scratch, "model.pte"), flags)
            counts[outcome] += 1
            if outcome != "right":
                print(seed, *flags, outcome, *str(why).split()[:80], flush=True)
                failed |= outcome == "wrong" or not LIMITS.search(why)
    print(dict(counts))
    assert not failed and counts["right"] >= 0.85 * counts.total() > 0


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
