# RUN: %python %s %models %corpus
"""torch-mlir reads what we write, and we read it back the same."""

import subprocess
import sys
from pathlib import Path

PASSES = [[], ["--arm-partition", "--mps-partition"], ["--decompose-aten"]]


def run(command, given=None):
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, check=True
    ).stdout


def theirs(given, *flags):
    return run(["torch-mlir-opt", "--mlir-print-debuginfo", *flags], given)


def ours(given, *flags):
    return run(["part-opt", *flags], given)


def check(path, flags):
    text = run(["part-opt", path, *flags])
    expected = theirs(text)
    assert ours(expected) == text
    if flags or path.parent != Path(sys.argv[1]):
        return
    assert theirs(ours(text, "--mlir-print-op-generic")) == expected
    assert ours(theirs(text, "--mlir-print-op-generic")) == text
    assert theirs(ours(text, "--emit-bytecode")) == expected
    bytecode = theirs(text, "--emit-bytecode")
    done = subprocess.run(["part-opt"], input=bytecode, capture_output=True)
    # A newer MLIR encodes affine maps in a way that MLIR 22 does not know.
    if done.returncode:
        assert b"affine_map" in text and b"as text" in done.stderr
    else:
        assert done.stdout == text


models = [
    path
    for folder in sys.argv[1:]
    for path in sorted(Path(folder).rglob("*.pt2"))
    if path.parent.name != "scaling"
]
assert models
for path in models:
    for flags in PASSES[: 2 if ".core" in path.name else None]:
        print(path, *flags, flush=True)
        check(path, flags)
