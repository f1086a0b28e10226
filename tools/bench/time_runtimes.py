"""Times a model in turns: time_runtimes.py ARRAYS.npz FILE.onnx FILE.pte...

Prints JSON: for each file, its least CPU time on one thread and its error against
PyTorch's output. A .pte also has the bytes that its process gained by running it.
A second .pte that does not run is left out.
"""

import json
import re
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from on_device import Device, load

SECONDS, FEWEST_TURNS = 6, 5
SLOW = 5  # seconds, past which a file runs only once


class Session:
    """ONNX Runtime, with the methods of a program."""

    def __init__(self, path: str):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.graph_optimization_level = level
        self.session, self.seconds = onnxruntime.InferenceSession(path, options), 0.0

    def run(self, x: torch.Tensor) -> list[torch.Tensor]:
        inputs = {self.session.get_inputs()[0].name: x.numpy()}
        start = time.thread_time()
        outputs = self.session.run(None, inputs)
        self.seconds = time.thread_time() - start
        return list(map(torch.from_numpy, outputs))


def private_bytes(device: Any) -> int:
    status = Path(f"/proc/{device.process.pid}/status").read_text()
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def main() -> None:
    arrays = {name: torch.from_numpy(x) for name, x in np.load(sys.argv[1]).items()}
    x, wanted = arrays["input_0"], arrays["output_0"]
    programs: list[Any] = [Session(sys.argv[2])]
    programs += [load([path])[0] for path in sys.argv[3:]]
    idle = Device()
    idle.ask(b"u", 0)  # which starts a runner that has no program
    figures: list[dict[str, float]] = []
    for program in programs[:]:
        try:
            error = (program.run(x)[-1] - wanted).abs().max() / wanted.abs().max()
        except AssertionError:
            if len(figures) < 2:
                raise
            programs.remove(program)
            continue
        figures.append({"seconds": program.seconds, "error": float(error)})
        if program is not programs[0]:
            figures[-1]["bytes"] = private_bytes(program.device) - private_bytes(idle)
    end, turns = time.monotonic() + SECONDS, 0
    while time.monotonic() < end or turns < FEWEST_TURNS:
        turns += 1
        for program, found in zip(programs, figures, strict=True):
            if found["seconds"] < SLOW:
                program.run(x)
                found["seconds"] = min(found["seconds"], program.seconds)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
