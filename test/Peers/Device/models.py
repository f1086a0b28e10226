# REQUIRES: sme
# RUN: %python %s %t %models --random 0 20
# RUN: %python %s %t %models --random 0 20 --arm
"""Saved models and random programs give PyTorch's numbers under a device's settings.

Each is written for the host alone and for XNNPACK. Here it runs with every loader,
with and without the weight cache, on one thread and on four. With --arm it runs on
each emulated CPU with a phone's settings. A second copy of the file is loaded first
and unloaded before the check, and the file before it stays loaded throughout.
"""

import argparse
import contextlib
import itertools
from collections import Counter
from functools import partial
from pathlib import Path

import saved_models
from device import ALL_SETTINGS, ARM_CPUS, PHONE, Device
from part import opt
from random_programs import save_program


class Bench:
    """A device, on which each program has neighbours that share its weights."""

    def __init__(self, device):
        self.device, self.earlier = device, contextlib.ExitStack()

    def load(self, settings, path):
        with self.device.load(path, settings) as twin:
            twin.load_method()
            program = self.device.load(path, settings)
            program.load_method()
        return program

    def problem(self, model, path, settings):
        try:
            saved_models.check(model, path, partial(self.load, settings))
        except AssertionError as error:
            return " ".join(str(error).split()[:60])

    def keep(self, path):
        self.earlier.close()
        with contextlib.suppress(AssertionError):  # the check has reported it
            self.earlier.enter_context(self.device.load(path)).load_method()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--random", type=int, nargs=2, metavar=("FIRST", "COUNT"))
    parser.add_argument("--arm", action="store_true")
    given = parser.parse_args()
    given.scratch.mkdir(parents=True, exist_ok=True)
    first, count = given.random or (0, 0)
    drawn = [save_program(seed, given.scratch) for seed in range(first, first + count)]
    models = saved_models.in_folders(given.folders) + list(filter(None, drawn))
    devices = [Device(threads=1), Device(threads=4)]
    if given.arm:
        devices = [Device(cpu, 1 + i % 2) for i, cpu in enumerate(ARM_CPUS)]
    benches, counts = list(map(Bench, devices)), Counter()
    for model, flags in itertools.product(models, [[], ["--xnnpack-partition"]]):
        path = given.scratch / "model.pte"
        done = opt(model, *flags, "-o", path, check=False)
        if done.returncode:
            assert model in drawn and saved_models.REFUSALS.search(done.stderr), done
            counts["refused files"] += 1
            continue
        counts["files"] += 1
        for bench in benches:
            for settings in [PHONE] if given.arm else ALL_SETTINGS:
                problem = bench.problem(model, path, settings)
                counts["wrong runs" if problem else "right runs"] += 1
                if problem:
                    print(model.name, *flags, bench.device, settings, problem)
            bench.keep(path)
    print(dict(counts))
    assert counts["files"] >= 1.7 * len(models) > 0 and not counts["wrong runs"]


if __name__ == "__main__":
    main()
