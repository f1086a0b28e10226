# RUN: rm -rf %t && mkdir %t && %python %s %build %models %t
"""part-opt does common jobs itself, and hands the others to the full program."""

import shutil
import subprocess
import sys
from pathlib import Path

build, models, scratch = map(Path, sys.argv[1:])
full = next(build.glob("*/part-opt-full"))
# This copy finds nothing to hand a job to.
alone = shutil.copy(build / "bin/part-opt", scratch)


def run(tool, *arguments, text=b""):
    done = subprocess.run([tool, *arguments], input=text, capture_output=True)
    return done.returncode, done.stdout, done.stderr


def check(*arguments, text=b"", is_quick):
    wanted = run(full, *arguments, text=text)
    assert run("part-opt", *arguments, text=text) == wanted, (arguments, text)
    status, _, errors = result = run(alone, *arguments, text=text)
    if is_quick:
        assert result == wanted, (arguments, text, errors)
    else:
        assert status == 1 and b"error: cannot start" in errors, (arguments, text)
    return wanted


cnn = models / "cnn.pt2"
_, imported, _ = check(cnn, is_quick=True)
for arguments in [
    ["--arm-partition", "--lower-to-tosa", "--partition-report"],
    ["--pass-pipeline=builtin.module(arm-partition{tag-only}, outline-partitions)"],
    ["--mlir-print-op-generic", "-o", "/dev/stdout"],
]:
    assert check(*arguments, text=imported, is_quick=True)[0] == 0
assert check(text=b"torch.aten.index.x %shape.1 : vector<1xf32>", is_quick=True)[0] == 1

(scratch / "arguments").write_text("--cse")
for arguments in [
    ["--canonicalize"],
    ["--pass-pipeline=builtin.module(arm-partition{tag-only},cse)"],
    ["--pass-pipeline", "builtin.module(cse)"],
    [f"@{scratch}/arguments"],
    ["/dev/stdin"],
    ["--list-passes"],
]:
    assert check(*arguments, text=imported, is_quick=False)[0] == 0

square_root = b"func.func @f(%x: f32) {\n  math.sqrt %x : f32\n  return\n}"
assert b"math.sqrt" in check(text=square_root, is_quick=False)[1]
(scratch / "in.mlir").write_bytes(square_root)
_, bytecode, _ = check(scratch / "in.mlir", "--emit-bytecode", is_quick=False)
assert b"math.sqrt" in check(text=bytecode, is_quick=False)[1]
assert (
    check(text=b"module attributes {a.b = #llvm<linkage<weak>>} {}", is_quick=False)[0]
    == 0
)

# A misspelt name gets the same error, whether or not the job needs MLIR's passes.
(scratch / "typo.yaml").write_text("name: npu\nops: [aten.relu, linalg.matmull]")
typo = f"--custom-partition=target-file={scratch}/typo.yaml"
assert b"nearest is 'linalg.matmul'" in check(cnn, typo, is_quick=False)[2]
check(cnn, "--custom-partition=ops=linalg.matmull", is_quick=False)
(scratch / "typo.yaml").write_text("name: npu\nops: [aten.relu]")
assert check(cnn, typo, is_quick=True)[0] == 0

# Each dialect is either built in or a reason to hand over.
dialects = run("part-opt", "--show-dialects")[1].split()[-1].decode().split(",")
assert len(dialects) >= 50
for dialect in dialects:
    text = f"module attributes {{a.b = #{dialect}.nothing}} {{}}".encode()
    status, _, errors = run(alone, text=text)
    assert b"cannot start" in errors or b"unregistered" not in errors, errors
