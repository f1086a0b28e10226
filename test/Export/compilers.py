# RUN: rm -rf %t && mkdir %t
# RUN: %python %s %t %models
"""How compilers are started, and what users see when one fails."""

import json
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

from part import opt

folder, models = map(Path, sys.argv[1:])
QUANTIZED = [models / "quantized.pt2", "--arm-partition=target=ethos-u55-128"]
MPS = [models / "classifier.pt2", "--mps-partition"]
tools, scratch, out = folder / "my tools", folder / "tmp $(x)", folder / "out/m.pte"
for path in tools, scratch, out.parent:
    path.mkdir()
script = Path(__file__).with_name("Inputs").joinpath("compiler.py").read_text()
for name in "vela", "model-converter", "vendor":
    (tools / name).write_text(f"#!{sys.executable}\n{script}")
    (tools / name).chmod(0o755)
bare_path = str(Path(shutil.which("part-opt")).parent)
os.environ |= {"PATH": f"{tools}:{bare_path}", "TMPDIR": str(scratch)}
os.environ["CALLS"] = str(folder / "calls")


def calls(*flags):
    (folder / "calls").write_text("")
    opt(*flags, "-o", out)
    assert not list(scratch.iterdir())
    return list(map(json.loads, (folder / "calls").read_text().splitlines()))


def refused(words, *flags, behaviour="", status=1):
    out.write_text("old")
    os.environ["BEHAVIOUR"] = behaviour
    done = opt(*flags, "-o", out, check=False)
    del os.environ["BEHAVIOUR"]
    assert done.returncode == status and words in done.stderr, done
    assert done.stderr.count("error:") == (status == 1), done.stderr
    assert out.read_text() == "old" and list(out.parent.iterdir()) == [out]
    assert not list(scratch.iterdir())
    return done.stderr


def block(name, data=b""):
    return struct.pack("<16sI12x", name, len(data)) + data + bytes(-len(data) % 16)


# ExecuTorch's defaults, and its layout of the blob.
[call] = calls(*QUANTIZED)
assert call[:5] == [
    "--accelerator-config=ethos-u55-128",
    "--config=Arm/vela.ini",
    "--system-config=Ethos_U55_High_End_Embedded",
    "--memory-mode=Shared_Sram",
    "--output-format=raw",
]
first = out.read_bytes()
blob = (
    block(b"vela_bin_stream")
    + block(b"cmd_data", b"COP")
    + block(b"weight_data", b"w\0\0")
    + block(b"scratch_size", struct.pack("<I", 720))
    + block(b"inputs", struct.pack("<10i", 1, 1, 1, 1, 3, 8, 8, 1, 16, 2))
    + block(b"outputs", struct.pack("<10i", 1, 1, 1, 1, 1, 1, 10, 1, 256, 2))
    + block(b"vela_end_stream")
)
assert first[4:12] == b"ET12eh00" and first.endswith(blob)
assert first.index(blob) % 16 == 0 and b"EthosUBackend" in first

# Each way gives the same bytes, and what is compiled is not compiled again.
assert calls(*QUANTIZED) and out.read_bytes() == first
for name, form in ("c.mlir", []), ("c.mlirbc", ["--emit-bytecode"]):
    text = opt(*QUANTIZED, "--compile-partitions")
    assert "cycles = 4728 : i64, dram_bytes = 0 : i64, flash_bytes = 2048 : i64" in text
    assert "scratch_bytes = 720 : i64, sram_bytes = 512 : i64" in text
    opt(*QUANTIZED, "--compile-partitions", *form, "-o", folder / name)
    assert not calls(folder / name) and out.read_bytes() == first
opt(folder / "c.mlir", f"--export-program=file={folder}/other", "-o=/dev/null")
assert (folder / "other").read_bytes() == first
assert calls(*QUANTIZED, "--lower-to-tosa") and out.read_bytes().endswith(blob)

[call] = calls(
    *QUANTIZED,
    f"--compile-partitions=vela={{{tools}/vela}} vela-config={{a b.ini}} "
    "system-config=S memory-mode=M flags=--optimise,Size",
)
assert call[:2] + call[3:6] == [
    *["--optimise", "Size", "--config=a b.ini", "--system-config=S", "--memory-mode=M"]
]

assert calls(models / "cnn.pt2", "--arm-partition=target=vgf")[0][0] == "-i"
assert b"VgfBackend" in out.read_bytes() and out.read_bytes().endswith(
    b"compiled .tosa"
)

VENDOR = "--compile-partitions=backend=mps command=vendor"
assert len(calls(*MPS, VENDOR)) == 3
assert b"MPSBackend" in out.read_bytes() and out.read_bytes().endswith(
    b"compiled .mlir"
)
assert calls(*MPS, VENDOR + " id=Mine") and b"MPSBackend" not in out.read_bytes()
opt(*MPS, VENDOR, f"--export-partitions=dir={folder} format=blob", "-o=/dev/null")
assert (folder / "mps_2.blob").read_bytes() == b"compiled .mlir"

said = refused("exited with status 3", *MPS, VENDOR, behaviour="fail")
assert (
    "node '" in said
    and "said:\n  line 23\n  line 24\n" in said
    and "line 5" not in said
)
assert "\x1b" not in said
# A parent that ignores SIGCHLD passes that on, and would hide how a compiler ended.
for behaviour, status in ("", 0), ("half", 1):
    done = subprocess.run(
        ["part-opt", *MPS, VENDOR, "-o", out],
        env=os.environ | {"BEHAVIOUR": behaviour},
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
    )
    assert done.returncode == status, done
refused("ended by signal 9", *QUANTIZED, behaviour="crash")
refused("it wrote no output", *QUANTIZED, behaviour="idle")
refused("it wrote no output", *MPS, VENDOR, behaviour="idle")
refused("does not fit the partition", *QUANTIZED, behaviour="misfit")
refused("", *MPS, VENDOR, behaviour="interrupt", status=-signal.SIGTERM)
# This pipe ends only when the compiler and its own child have.
watched, held = os.pipe()
environment = os.environ | {"BEHAVIOUR": "interrupt"}
subprocess.run(["part-opt", *MPS, VENDOR, "-o", out], env=environment, pass_fds=[held])
os.close(held)
assert select.select([watched], [], [], 60)[0], "a compiler's child still runs"
refused("backend=mps command=PROGRAM", *MPS)
refused("has no target", models / "cnn.pt2", "--arm-partition")
refused(
    "the targets are: ethos-u55-32", models / "cnn.pt2", "--arm-partition=target=u55"
)
refused("conflicts with", QUANTIZED[0], QUANTIZED[1] + " tosa-spec=TOSA-1.0+FP")
refused("need backend=", *MPS, "--compile-partitions=command=vendor")
refused("run --outline-partitions", MPS[0], "--mps-partition=tag-only")
refused("is not compiled", *MPS, f"--export-program=file={folder}/x", VENDOR)
refused("has no blob", *MPS, f"--export-partitions=dir={folder} format=blob", VENDOR)
refused("needs file=", MPS[0], "--export-program")
elided = opt(
    *QUANTIZED, "--compile-partitions", "--mlir-elide-resource-strings-if-larger=0"
)
(folder / "elided.mlir").write_text(elided)
refused("has lost its blob", folder / "elided.mlir")
(folder / "empty.mlir").write_text("module {}")
refused("no public function", folder / "empty.mlir")

os.environ["PATH"] = bare_path
refused("pip install ethos-u-vela", *QUANTIZED)
refused("ai-ml-sdk-model-converter", models / "cnn.pt2", "--arm-partition=target=vgf")
refused("cannot start 'vendor'", *MPS, VENDOR)
os.environ["TMPDIR"] = str(folder / "missing")
refused("set TMPDIR", *QUANTIZED)
