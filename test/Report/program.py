# RUN: %python %s %t
"""The report's part on the ExecuTorch program, against figures worked out by hand."""

import re
import sys
from pathlib import Path

from graph_builder import Graph
from part import opt, report

scratch = Path(sys.argv[1])
FLOAT = 4


def text_of(module, *flags):
    flags = [*flags, "--partition-report=file=-", "-o", "/dev/null"]
    return " ".join(opt(*flags, text=module).split())


# While `narrow` runs, the 4x32 product and its own 4x12 result are alive, and
# the input is not. The relu overwrites its operand.
graph = Graph()
x = graph.op(
    "wide", "aten.mm", graph.input("4x8xf32"), graph.weight("8x32xf32"), out="4x32xf32"
)
x = graph.op("relu", "aten.relu", x)
x = graph.op("narrow", "aten.mm", x, graph.weight("32x12xf32"), out="4x12xf32")
module = graph.text(x).replace('"wide"', '"wide"("net.py":7:0)')
WIDE, NARROW = 4 * 32 * FLOAT, 4 * 12 * FLOAT
LOADED = WIDE + NARROW + (8 * 32 + 32 * 12) * FLOAT
STEPS = ("mm", "wide", "net.py:7"), ("relu", "relu", ""), ("mm", "narrow", "")

assert "program" not in report(text=module) and "ExecuTorch" not in text_of(module)
assert report("--compile-partitions", text=module)["program"] == {
    "failure": None,
    "loaded_bytes": LOADED,
    "loaded_bytes_with_cache": LOADED,
    "kernels": ["aten::mm.out", "aten::relu.out"],
    "kernel_libraries": [
        {"name": "portable", "kernels": ["aten::mm.out", "aten::relu.out"]}
    ],
    "shared_states": [],
    "methods": [
        {
            "name": "forward",
            "arena_bytes": WIDE + NARROW,
            "state_arena_bytes": 0,
            "lower_bound_bytes": WIDE + NARROW,
            "kernel_calls": 3,
            "delegate_calls": 0,
            "channels_last_inputs": [],
            "steps": [
                {
                    "kernel": f"aten::{op}.out",
                    "name": name,
                    "module": "",
                    "location": at,
                }
                for op, name, at in STEPS
            ],
            "peak": [
                {"name": "wide", "location": "net.py:7", "bytes": WIDE},
                {"name": "narrow", "location": "", "bytes": NARROW},
            ],
        }
    ],
}
assert (
    "forward: an arena of 704 bytes (lower bound 704); 3 kernel calls, 0 delegate calls "
    "Alive at the peak 512 B wide, net.py:7 192 B narrow "
    "Memory once loaded: about 3.2 KiB "
    "Kernel libraries: portable Kernels to link: aten::mm.out, aten::relu.out"
) in text_of(module, "--compile-partitions")

# A delegate does not work in place, so the peak is at its call.
scratch.write_text('#!/bin/sh\nprintf 12345 > "$2"\n')
scratch.chmod(0o755)
PARTITION = "--custom-partition=backend=dsp ops=aten.relu"
compiled = opt(
    PARTITION, f"--compile-partitions=backend=dsp id=Dsp command={scratch}", text=module
)
compiled, count = re.subn(
    r"part.delegate =",
    "part.estimates = {cycles = 90, scratch_bytes = 64}, part.delegate =",
    compiled,
)
assert count == 1
result = report(text=compiled)
(partition,), (method,) = result["partitions"], result["program"]["methods"]
assert (partition["delegate"], partition["blob_bytes"]) == ("Dsp", 5)
assert partition["estimates"] == {"cycles": 90, "scratch_bytes": 64}
assert (method["kernel_calls"], method["delegate_calls"]) == (2, 1)
assert method["lower_bound_bytes"] == 2 * WIDE
assert [tensor["name"] for tensor in method["peak"]] == ["wide", "result 0 of dsp_0"]
assert (
    "dsp_0: Dsp, a blob of 5 bytes; estimated cycles 90, scratch_bytes 64 "
    "The NPU's scratch is not part of the arena. Memory once loaded: about 3.5 KiB "
    "Kernel libraries: portable "
    "Kernels to link: aten::mm.out Ops"
) in text_of(compiled)

# Only the optimized library has a kernel for an FFT, and users link their own.
graph = Graph()
x = graph.op("own", "my.op", graph.input("1x2x3x8xf32"))
x = graph.op(
    "fft",
    "aten._fft_r2c",
    x,
    [3],
    0,
    True,
    out="!torch.vtensor<[1,2,3,5],complex<f32>>",
)
module = graph.text(x).replace(
    "f32>) -> (!torch.vtensor<[1,2,3,5]",
    "f32> {part.channels_last}) -> (!torch.vtensor<[1,2,3,5]",
    1,
)
text = text_of(module, "--compile-partitions")
assert "optimized (for aten::_fft_r2c.out), portable, custom (for my::op.out)" in text
assert "Input 0 must be channels-last" in text

# A size with no bound leaves no program, and the report still succeeds.
graph = Graph()
module = graph.text(graph.op("relu", "aten.relu", graph.input("?xf32")))
program = report("--compile-partitions", text=module)["program"]
assert program["failure"] and not program["methods"]
assert "There is none: " in text_of(module, "--compile-partitions")
