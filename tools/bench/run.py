#!/usr/bin/env python3
"""Benchmarks part-opt against its peers, and prints tables in Markdown.

Run it with the Python that has the peers; `overhead` and `growth` need none.
"""

import argparse
import inspect
import os
import platform
import re
import sys
from pathlib import Path

import programs
import runtimes
import suites
from harness import Bench

SUITES = {
    suite.__name__: suite
    for suite in (*programs.SUITES, *runtimes.SUITES, *suites.SUITES)
}
BUILD = Path(__file__).resolve().parents[2] / "build"
MODELS = BUILD.with_name("test") / "Inputs" / "models"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)"
    )
    add("--quick", action="store_true", help="one run on small inputs, to try it out")
    add("--runs", type=int, help="runs of each command (default: 3)")
    add("--sizes", type=int, nargs="+", metavar="OPS", help="of the generated graphs")
    add("--layers", type=int, nargs="+", help="of Llama (default: 8 32 80)")
    add("--limit", type=float, default=300, help="seconds after which torch.fx stops")
    add("--part-opt", type=Path, default=BUILD / "bin" / "part-opt")
    add("--folder", type=Path, default=BUILD / "bench", help="keeps exported models")
    add("--arm-python", type=Path, default=sys.executable, help="one with tosa-tools")
    add(
        "--corpus",
        type=Path,
        nargs="+",
        default=[],
        metavar="PT2",
        help="for arena and calls",
    )
    add("--models", nargs="+", default=[], metavar="NAME", help="only these, by name")
    add("--check", action="store_true", help="exit with 1 if a target is missed")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {min(unknown)}")
    if not arguments.part_opt.is_file():
        parser.error(f"{arguments.part_opt} is missing; build it, or give --part-opt")
    return arguments


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB"
    )


def main() -> int:
    arguments = parse_arguments()
    quick = arguments.quick
    bench = Bench(
        part_opt=arguments.part_opt.resolve(),
        python=Path(sys.executable),
        arm_python=arguments.arm_python,
        corpus=arguments.corpus or sorted(MODELS.glob("*.pt2")),
        models=arguments.models or (["encoder"] if quick else []),
        folder=arguments.folder,
        runs=arguments.runs or (1 if quick else 3),
        limit=arguments.limit,
        sizes=arguments.sizes or ([10**4] if quick else [10**4, 10**5, 10**6]),
        layers=arguments.layers or ([2] if quick else [8, 32, 80]),
        is_quick=quick,
    )
    bench.folder.mkdir(parents=True, exist_ok=True)
    print(f"{hardware()}. Runs for each median: {bench.runs}. Bold misses its target.")
    for name in arguments.suites or SUITES:
        print(f"\n### {name}\n\n{inspect.getdoc(SUITES[name])}\n")
        for number, row in enumerate(SUITES[name](bench)):
            print(f"| {' | '.join(row)} |", flush=True)
            if not number:
                print("|---" * len(row) + "|")
    return int(arguments.check and bool(bench.misses))


if __name__ == "__main__":
    sys.exit(main())
