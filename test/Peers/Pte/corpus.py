# REQUIRES: corpus, executorch-1.4.1
# RUN: %python %s %t %models %corpus/models
# RUN: %python %s %t %models %corpus/models --xnnpack-partition
# RUN: %python-1.4.1 %s %t %models %corpus/models
# RUN: %python-1.4.1 %s %t %models --xnnpack-partition
"""Each model runs from our .pte with PyTorch's numbers, states and second shapes.

usage: corpus.py SCRATCH FOLDER... [FLAG...]

Every NAME.pt2 or NAME.core.pt2 of the folders is checked against NAME.npz.
"""

import sys
from pathlib import Path

import runtime
import saved_models
from part import opt


def main(scratch, *words):
    flags = [word for word in words if word.startswith("-")]
    folders = [Path(word) for word in words if word not in flags]
    path, failures, count = Path(f"{scratch}.pte"), [], 0
    for model in saved_models.in_folders(folders):
        opt(model, *flags, "-o", path)
        problem = runtime.in_child(lambda x=model: saved_models.check(x, path))
        failures += [f"{model.name}: {problem}"] * bool(problem)
        count += 1
    print(f"{count - len(failures)} of {count} are right", *failures, sep="\n")
    assert count and not failures


if __name__ == "__main__":
    main(*sys.argv[1:])
