# RUN: rm -rf %t && mkdir %t && %python %s %models %t
"""A damaged .tosa file gives a module or one error, and never a crash."""

import random
import sys
from pathlib import Path

from part import opt

models, scratch = map(Path, sys.argv[1:])
path = scratch / "model.tosa"
opt(models / "cond.pt2", "--arm-partition=tosa-spec=TOSA-1.0+INT+FP+cf", "-o", path)
whole = path.read_bytes()
assert "tosa.cond_if" in opt(path)


def error_of(data):
    path.write_bytes(data)
    done = opt(path, "--arm-partition", "-o", "/dev/null", check=False)
    assert done.returncode in (0, 1), data
    assert bool(done.returncode) == ("error: " in done.stderr), done.stderr
    return done.stderr


assert "truncated or damaged" in error_of(whole[: len(whole) // 2])
assert "is defined twice" in error_of(whole.replace(b"t3\0", b"t0\0"))
r, failures = random.Random(0), 0
for _ in range(300):
    data = bytearray(whole)
    data[r.randrange(8, len(data)) & ~3] = r.choice([0, 1, 4, 8, 70, 128, 255])
    failures += bool(error_of(data))
assert failures > 50
