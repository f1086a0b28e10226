# RUN: rm -rf %t && %python %s %t
"""A model of 256 MiB or more is quantized in about the memory of one layer."""

import os
import subprocess
import sys

import numpy as np
import torch
from device_checks import FOLDER, XNNPACK, errors, run_checks
from eager import save
from torch import nn

LAYERS, WIDTH = 264, 512
# A child's peak starts at its parent's size, so a small process starts it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


class Wide(nn.Module):
    def __init__(self, dtype):
        super().__init__()
        count = LAYERS * 4 // dtype.itemsize
        layers = (nn.Linear(WIDTH, WIDTH, dtype=dtype) for _ in range(count))
        self.layers = nn.ModuleList(layers)

    def forward(self, x):
        return sum(layer(x).float() for layer in self.layers)


def peak_mib(options, scratch=FOLDER):
    flags = f"{XNNPACK}=quantize=int4 {options}", "-o", FOLDER / "model.pte"
    command = sys.executable, "-c", MEASURE, "part-opt", FOLDER / "model.pt2", *flags
    return int(subprocess.check_output(command, env=os.environ | {"TMPDIR": scratch}))


def check_floats():
    model, inputs = Wide(torch.float32), (torch.randn(64, WIDTH),)
    save(model, inputs, FOLDER / "model.pt2")
    in_memory = peak_mib("", FOLDER / "missing")
    written = (FOLDER / "model.pte").read_bytes()
    # The steps alone have 66 MiB, and half as much again once they are packed.
    assert peak_mib("") < in_memory - 66
    assert (FOLDER / "model.pte").read_bytes() == written
    np.savez(FOLDER / "samples.npz", input_0=torch.randn(4, 64, WIDTH))
    assert peak_mib(f"calibration={FOLDER / 'samples.npz'}") < 128
    assert errors(model, FOLDER / "model.pte", inputs)[0] < 0.15
    assert sorted(x.suffix for x in FOLDER.iterdir()) == [".npz", ".pt2", ".pte"]


def check_bf16():
    model, inputs = Wide(torch.bfloat16), (torch.randn(2, WIDTH).bfloat16(),)
    save(model, inputs, FOLDER / "model.pt2")
    assert peak_mib("") < 200  # as f32 the weights have 528 MiB
    assert errors(model, FOLDER / "model.pte", inputs)[0] < 0.15


run_checks(globals())
for path in FOLDER.iterdir():
    path.unlink()
