"""Times programs in turns, on one thread: time_programs.py ARRAYS.npz FILE.pte...

Prints JSON: for each, its least CPU time, and its error against PyTorch's output.
"""

import json
import sys
import time

import executorch.kernels.quantized  # noqa: F401  (q and dq on the host)
import numpy as np
import torch
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime

SECONDS, FEWEST_TURNS = 4, 10


def main() -> None:
    portable_lib._unsafe_reset_threadpool(1)
    torch.set_num_threads(1)
    arrays = {name: torch.from_numpy(x) for name, x in np.load(sys.argv[1]).items()}
    inputs = [x for name, x in arrays.items() if name.startswith("input_")]
    methods = [
        Runtime.get().load_program(x).load_method("forward") for x in sys.argv[2:]
    ]
    wanted, figures = arrays["output_0"], []
    for method in methods:
        error = (method.execute(inputs)[-1] - wanted).abs().max() / wanted.abs().max()
        figures.append({"seconds": float("inf"), "error": float(error)})
    end, turns = time.thread_time() + SECONDS, 0
    while time.thread_time() < end or turns < FEWEST_TURNS:
        turns += 1
        for method, found in zip(methods, figures, strict=True):
            start = time.thread_time()
            method.execute(inputs)
            found["seconds"] = min(found["seconds"], time.thread_time() - start)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
