"""Stands in for Vela, Arm's model converter and a vendor's compiler.

It appends its arguments to $CALLS, and does what $BEHAVIOUR says.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

from arrays import Array, npy, save, vector

arguments, behaviour = sys.argv[1:], os.environ.get("BEHAVIOUR", "")
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps(arguments), file=calls)

if behaviour == "fail":
    print(*(f"line {i}" for i in range(30)), "bad \x1b[31m op", sep="\n")
    sys.exit(3)
if behaviour == "crash":
    os.kill(os.getpid(), signal.SIGKILL)
if behaviour == "interrupt":
    if os.fork():  # as a wrapper script starts the real compiler
        os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(600)
if behaviour == "idle":
    sys.exit(0)


def string(data):
    return npy(Array("u1", (), list(data))).replace(b"'<u1'", b"'|S3'")


folders = [x.partition("=")[2] for x in arguments if x.startswith("--output-dir=")]
if not folders:
    source = (
        arguments[arguments.index("-i") + 1] if "-i" in arguments else arguments[-2]
    )
    Path(arguments[-1]).write_bytes(b"compiled " + Path(source).suffix.encode())
    sys.exit(3 if behaviour == "half" else 0)

count = 2 if behaviour == "misfit" else 1
arrays = {"cmd_data": string(b"COP"), "weight_data": string(b"w\0\0")}
arrays["scratch_shape"] = vector("i8", 720)
for kind, shape, offset in ("input", [3, 8, 8], 16), ("output", [1, 1, 10], 256):
    arrays[f"{kind}_shape"] = Array("i8", (count, 6), [1, 1, 1, *shape] * count)
    for column, value in ("elem_size", 1), ("offset", offset), ("region", 2):
        arrays[f"{kind}_{column}"] = vector("i8", *[value] * count)
Path(folders[0]).mkdir()
save(f"{folders[0]}/partition_vela.npz", arrays)
Path(folders[0], "partition_summary.csv").write_text(
    "cycles_npu,sram_memory_used,off_chip_flash_memory_used,cycles_total\r\n1,0.5,2,4728\r\n"
)
