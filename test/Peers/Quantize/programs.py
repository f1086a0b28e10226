# RUN: %python %s %t 0 60
"""A random float program that compiles also compiles once quantized, loads and runs.

usage: programs.py FOLDER FIRST_SEED COUNT

Its outputs must then be as near PyTorch's as the report says, on the same inputs.
"""

import sys
import warnings
from collections import Counter

import torch
from quantized_check import quantize, save_samples, sqnr
from random_programs import load_source, save_program

RUNS = [
    ("xnnpack", "quantize=int8"),
    ("ethos-u55-128", "quantize=int8"),
    ("xnnpack", "min-sqnr=-200"),
    ("ethos-u85-256", "quantize=auto rounding=gptq"),
    ("xnnpack", "quantize=dynamic"),
    ("vgf", "quantize=auto"),
]


def check(path, target, options):
    """All samples are the same, so the report's figure is for the call that is run."""
    source = load_source(path)
    module, inputs = source.build()
    calibration = save_samples(path.with_suffix(".samples.npz"), [inputs] * 4)
    try:
        quantize(path, None, target)[1]([[x.clone() for x in inputs]])
    except (RuntimeError, AssertionError):
        return "left out"
    report, execute = quantize(path, calibration, target, options)
    [got] = execute([[x.clone() for x in inputs]])
    if "accuracy" not in report:
        return "not quantized"
    if len(got) != len(source.outputs):
        return "runs"  # the inputs that it writes come first
    before = [x.clone() for x in (*inputs, *module.buffers())]
    wanted = module(*inputs)
    if not all(map(torch.equal, before, (*inputs, *module.buffers()))):
        return "runs"
    for row in report["accuracy"]["outputs"]:
        have, want = got[row["output"]], wanted[row["output"]]
        assert have.shape == want.shape
        is_plain = want.dtype == torch.float32 and want.isfinite().all() and want.any()
        # A kernel may be a step off where the report's rounding is exact.
        if is_plain and want.numel() > 16 and row["sqnr_db"] > 0:
            measured = sqnr([have], [want])
            assert measured > min(row["sqnr_db"], 30) - 8, (measured, row)
    return "right"


def main(folder, first, count):
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    counts = Counter(failed=0)
    for seed in range(int(first), int(first) + int(count)):
        path = save_program(seed, folder)
        for target, options in RUNS[seed // 10 % 3 * 2 :][:2] if path else []:
            try:
                counts[check(path, target, options)] += 1
            except (RuntimeError, AssertionError) as error:
                print(seed, target, options, error, flush=True)
                counts["failed"] += 1
    print(dict(counts))
    assert not counts["failed"] and counts["right"] > int(count) / 4


if __name__ == "__main__":
    main(*sys.argv[1:])
