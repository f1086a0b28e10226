# RUN: %python %s %t
"""What --expect lets pass, and what it prints."""

import math
import sys

from arrays import Runner, save, vector

runner = Runner(sys.argv[1])
MODULE = (
    "func.func @f(%x: tensor<3xTYPE>) -> tensor<3xTYPE> { return %x : tensor<3xTYPE> }"
)


def check(line, dtype, got, wanted, *flags):
    if isinstance(wanted, list):
        wanted = {"output_0": vector(dtype, *wanted)}
    module = MODULE.replace("TYPE", f"{dtype[0]}{8 * int(dtype[1])}")
    path = save(runner.folder / "wanted.npz", wanted)
    done = runner.start(module, [vector(dtype, *got)], f"--expect={path}", *flags)
    assert line in done.stdout, (line, done)
    assert done.returncode == ("MISMATCH" in line), done


got = [100, 0, 1]
check("output_0: f64[3], error 0.009, limit 0.01: ok", "f8", got, [100, 0.009, 1])
check("MISMATCH in 1 of 3 elements; [1] is 0, not 0.011", "f8", got, [100, 0.011, 1])
check("limit 0.1: ok", "f8", got, [100, 0.011, 1], "--rtol=1e-3")
check("limit 0.5: ok", "f8", got, [100, 0.011, 1], "--atol", "0.5")
check("error 0.5, limit 1: ok", "f2", got, [100, 0.5, 1])

large = 2**60
check("error 1, limit 0: MISMATCH", "i8", [large, 0, 0], [large + 1, 0, 0], "--rtol=1")
check("error 1, limit 1: ok", "i1", [127, 0, 0], [126, 0, 0], "--atol=1")

odd = [math.nan, math.inf, 1]
check("error 0, limit 0.0001: ok", "f4", odd, odd)
check("MISMATCH in 1 of 3 elements; [0] is nan, not 1", "f4", odd, [1, math.inf, 1])
check(
    "MISMATCH in 1 of 3 elements; [1] is inf, not -inf",
    "f4",
    odd,
    [math.nan, -math.inf, 1],
)

same = vector("f4", *got)
check("but f32[2] is expected: MISMATCH", "f4", got, {"output_0": vector("f4", 1, 2)})
check("but f64[3] is expected: MISMATCH", "f4", got, {"output_0": vector("f8", *got)})
check("output_0: computed, but not expected: MISMATCH", "f4", got, {"input_0": same})
for name in ("output_1", "alt_output_0", "state_cache"):
    check(
        f"{name}: expected, but not computed: MISMATCH",
        "f4",
        got,
        {"output_0": same, name: same},
    )
