# RUN: %python %s %t 0 60 500047 500487
"""Random programs, from our .pte in ExecuTorch's runtime, against eager PyTorch.

usage: differential.py FOLDER FIRST_SEED COUNT [SEED...]

Each runs on the host alone, and with XNNPACK. Programs that are in FOLDER already are not drawn again.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import runtime
import saved_models
import torch
from random_programs import save_program


def verdict(model, path, flags):
    done = subprocess.run(
        ["part-opt", model, *flags, "-o", path], capture_output=True, text=True
    )
    if done.returncode == 1 and "error: " in done.stderr:
        return "refused", done.stderr.splitlines()[0].partition("error: ")[2]
    problem = done.stderr or runtime.in_child(lambda: saved_models.check(model, path))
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
                failed |= outcome == "wrong" or not saved_models.REFUSALS.search(why)
    print(dict(counts))
    assert not failed and counts["right"] >= 0.85 * counts.total() > 0


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
