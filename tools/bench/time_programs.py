"""Times programs in turns, on one thread: time_programs.py ARRAYS.npz FILE.pte...

Prints JSON: for each, its least CPU time, and its error against PyTorch's last
output. A last file of several that does not run is left out.
"""

import json
import sys
import time

import numpy as np
import torch
from on_device import load

SECONDS, FEWEST_TURNS, MOST_TURNS = 8, 10, 2000


def error(got: torch.Tensor, wanted: torch.Tensor) -> float:
    a, b = got.double().numpy(), wanted.double().numpy()
    return float(np.abs(a - b).max(initial=0) / np.abs(b).max(initial=1e-30))


def main() -> None:
    arrays = {name: torch.from_numpy(x) for name, x in np.load(sys.argv[1]).items()}
    inputs = [x for name, x in arrays.items() if name.startswith("input_")]
    *_, wanted = (x for name, x in arrays.items() if name.startswith("output_"))
    try:
        programs = load(sys.argv[2:])
        results = [program.run(*inputs)[-1] for program in programs]
    except AssertionError:
        programs = load(sys.argv[2:-1] or sys.argv[2:])
        results = [program.run(*inputs)[-1] for program in programs]
    figures = [{"seconds": float("inf"), "error": error(x, wanted)} for x in results]
    end, turns = time.monotonic() + SECONDS, 0
    while turns < (MOST_TURNS if time.monotonic() < end else FEWEST_TURNS):
        turns += 1
        for program, found in zip(programs, figures, strict=True):
            program.run(*inputs)
            found["seconds"] = min(found["seconds"], program.seconds)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
