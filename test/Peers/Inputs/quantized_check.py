"""Quantizes a model with part-opt, and runs the result where its target would."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from device import Device
from tosa_check import run

DEVICE = Device()


def save_samples(path, samples):
    columns = zip(*samples, strict=True)
    arrays = [torch.stack(x) for x in columns]
    arrays = [x.float() if x.is_floating_point() else x for x in arrays]
    np.savez(path, **{f"input_{i}": x.numpy() for i, x in enumerate(arrays)})
    return path


def sqnr(got, want):
    got, want = (torch.cat([x.flatten() for x in xs]).double() for xs in (got, want))
    error = ((got - want) ** 2).sum()
    return 10 * math.log10((want**2).sum() / error) if error else math.inf


def quantize(model, calibration, target, options="", *passes):
    """Returns the report, and a function that runs a list of calls in order."""
    folder = Path(model).parent
    flag = "--xnnpack-partition=" if target == "xnnpack" else "--arm-partition=target="
    options += f" calibration={calibration}" * bool(calibration)
    flag += options if target == "xnnpack" else f"{target} {options}"
    views = f"--partition-report=format=json file={folder}/report.json"
    if target == "xnnpack":
        run("part-opt", model, flag, *passes, views, "-o", folder / "m.pte")
    else:
        lowered = "--lower-to-tosa", "-o", folder / "m.mlir"
        run("part-opt", model, flag, *passes, views, *lowered)

    def on_xnnpack(calls):
        with DEVICE.load(folder / "m.pte") as program:
            return [program.run(*inputs) for inputs in calls]

    def as_tosa(calls):
        given, results = save_samples(folder / "in.npz", calls), folder / "out.npz"
        run("part-run", folder / "m.mlir", f"--input={given}", f"--output={results}")
        arrays = np.load(results)
        outputs = [torch.tensor(arrays[k]) for k in arrays if k.startswith("output_")]
        return list(zip(*outputs, strict=True))

    report = json.loads((folder / "report.json").read_text())
    return report, on_xnnpack if target == "xnnpack" else as_tosa
