"""What the tests of Device/ share. Each takes a folder, and may name its checks."""

import copy
import functools
import sys
import warnings
from pathlib import Path

import torch
from device import ARM_CPUS, HOST, PHONE, Device
from eager import save
from part import opt
from torch.utils._pytree import tree_leaves

FOLDER = Path(sys.argv[1])
XNNPACK = "--xnnpack-partition"
ALL_CPUS = [HOST, *ARM_CPUS]
device_of = functools.cache(Device)


def write(model, inputs, *flags, name="model", **options):
    """Leaves NAME.pt2 and NAME.pte in the folder, and returns the second."""
    source = save(model, inputs, FOLDER / f"{name}.pt2", **options)
    opt(source, *flags, "-o", source.with_suffix(".pte"))
    return source.with_suffix(".pte")


def error(got, want):
    """The largest difference, as a share of the largest wanted value."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype), (got, want)
    gap = (got.double() - want.double()).abs().nan_to_num(float("inf")).max()
    return float(gap / want.double().abs().max().clamp(min=1e-30))


def errors(model, path, inputs, cpu=HOST, settings=PHONE):
    with torch.no_grad(), device_of(cpu).load(path, settings) as program:
        wanted = tree_leaves(copy.deepcopy(model)(*copy.deepcopy(inputs)))
        got = program.run(*inputs)[-len(wanted) :]
    return [error(*pair) for pair in zip(got, wanted, strict=True)]


def compare(model, path, inputs, share=1e-5, cpus=(HOST,), settings=(PHONE,)):
    for cpu in cpus:
        for one in settings:
            found = errors(model, path, inputs, cpu, one)
            assert max(found) <= share, (cpu, one, found)


def run_checks(scope):
    warnings.simplefilter("ignore")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, function in list(scope.items()):
        if name.startswith("check_") and name in (sys.argv[2:] or [name]):
            print(name, flush=True)
            torch.manual_seed(0)
            function()
