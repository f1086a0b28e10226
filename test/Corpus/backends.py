# RUN: %python %s %corpus
"""Every model passes through each backend, and through all four stacked."""

import re
import subprocess
import sys
from pathlib import Path

from part import opt, report

models = Path(sys.argv[1]) / "models"
BACKENDS = {
    "arm": "tosa",
    "neuropilot": "neuropilot",
    "mps": "mps",
    "executor": "executor",
}


def partition(path, *backends):
    """Reports on the output as it is read back, and checks its reasons."""
    text = opt(path, *(f"--{backend}-partition" for backend in backends))
    result = report(text=text)
    for op in result["host"]:
        assert set(op["refused"]) == {BACKENDS[b] for b in backends}, (path, op)
    return text, result


def check_stock_mlir_reads(text):
    flags = ["--allow-unregistered-dialect", "-o", "/dev/null"]
    # Its verifier takes an unknown op with one region for a symbol table, and
    # then cannot find the functions that a loop calls.
    if "torch.prim.Loop" in text:
        flags += ["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0"]
    generic = opt("--mlir-print-op-generic", text=text)
    subprocess.run(["mlir-opt", *flags], input=generic, text=True, check=True)


cores = sorted(models.glob("*.core.pt2"))
assert len(cores) >= 24
for core in cores:
    plain = core.with_name(core.name.replace(".core", ""))
    for backend in BACKENDS:
        text, result = partition(core, backend)
        if backend in ("arm", "mps"):
            twin = partition(plain, backend)[1]
            assert len(twin["partitions"]) <= len(result["partitions"]), (
                plain,
                backend,
            )
        if backend == "arm":
            check_stock_mlir_reads(text)
        if backend == "arm" and re.match("resnet18|mobilenet", core.name):
            assert [p["function"] for p in result["partitions"]] == ["tosa_0"]
            assert not result["host"]
    for order in (list(BACKENDS), ["mps", "neuropilot", "arm", "executor"]):
        result = partition(core, *order)[1]
        assert sum(p["parent"] == "main" for p in result["partitions"]) == 1, core
