"""Times programs in turns, on one thread: time_programs.py ARRAYS.npz FILE.pte...

Prints JSON: for each, its least CPU time, and its error against PyTorch's output.
"""

import json
import sys
import time

import numpy as np
import torch
from on_device import load

SECONDS, FEWEST_TURNS = 8, 10


def main() -> None:
    arrays = {name: torch.from_numpy(x) for name, x in np.load(sys.argv[1]).items()}
    inputs = [x for name, x in arrays.items() if name.startswith("input_")]
    programs = load(sys.argv[2:])
    wanted, figures = arrays["output_0"], []
    for program in programs:
        error = (program.run(*inputs)[-1] - wanted).abs().max() / wanted.abs().max()
        figures.append({"seconds": float("inf"), "error": float(error)})
    end, turns = time.monotonic() + SECONDS, 0
    while time.monotonic() < end or turns < FEWEST_TURNS:
        turns += 1
        for program, found in zip(programs, figures, strict=True):
            program.run(*inputs)
            found["seconds"] = min(found["seconds"], program.seconds)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
