# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/docs/examples/npu.yaml
"""What each scheme gives, what `auto` raises, and what the report says of it.

Rounding to b bits over four deviations each way gives 6.02 b - 7.3 dB.
"""

import json
import os
import random
import sys
import zipfile

from arrays import Array, Runner, npy, save
from graph_builder import Graph
from part import opt, report
from quantizing import linear, network, refuses, samples, saved, sqnr

random.seed(0)
runner, text = Runner("."), network()
saved("samples.npz", 32)
new = saved("new.npz")
U85 = "--arm-partition=target=ethos-u85-256 calibration=samples.npz"
XNNPACK = "--xnnpack-partition=calibration=samples.npz"


def precisions(result):
    return {x["name"]: x["precision"] for x in result["accuracy"]["layers"]}


# Seven roundings to 8 bits, or three to 4, each of which adds its noise.
for flag, scheme, least in [
    (U85, "int8", 28),
    (U85, "int16", 36),
    (XNNPACK, "int8", 28),
    (XNNPACK, "dynamic", 33),
    (XNNPACK, "int4", 12),
    ("--neuropilot-partition=calibration=samples.npz", "int8", 28),
    (
        f"--custom-partition=target-file={sys.argv[1]} calibration=samples.npz",
        "int8",
        28,
    ),
]:
    quantized = opt(f"{flag} quantize={scheme}", "--mlir-print-debuginfo", text=text)
    result = report(text=quantized)
    [output], measured = (
        result["accuracy"]["outputs"],
        sqnr(runner, text, quantized, new),
    )
    assert measured > least and abs(output["sqnr_db"] - measured) < 2, (flag, measured)
    assert set(precisions(result).values()) == {scheme}, (flag, scheme)
    assert (
        len(result["partitions"]) == 1
        and not result["totals"]["host_multiply_accumulates"]
    )
    assert abs(sum(x["share"] for x in result["accuracy"]["layers"]) - 1) < 0.01

# One channel is 100 times the others, so int8 loses them in the first result.
uneven = network([100] + [1] * 31)
plain = opt(f"{U85} quantize=int8", text=uneven, check=False)
assert plain.returncode == 0 and "below the default min-sqnr of 20" in plain.stderr
assert "the most error comes from first" in plain.stderr
refuses("below min-sqnr=20", uneven, f"{U85} quantize=int8 min-sqnr=20")
refuses("no mix of precisions gives more", uneven, f"{U85} min-sqnr=90")
mixed = report(U85, text=uneven)
assert mixed["accuracy"]["int16_tensors"] == 1 and precisions(mixed)["third"] == "int8"
for flag in U85, XNNPACK:
    assert sqnr(runner, uneven, opt(flag, text=uneven), new) > 20

# Run-time scales suffer from that channel too, and smoothing mends it.
steps = report(f"{XNNPACK} quantize=dynamic", text=uneven)["accuracy"]["steps"]
assert [x["gain_db"] > 10 and x["kept"] for x in steps if x["name"] == "smoothing"] == [
    1
]

# Where inputs go together, GPTQ cancels the errors of their weights.
alike = samples(32)
for i in range(len(alike.items)):
    alike.items[i] = alike.items[i] / 20 + alike.items[i // 32 * 32]
save("alike.npz", {"input_0": alike})
flag = "--xnnpack-partition=quantize=int4 calibration=alike.npz"
steps = report(flag, text=text)["accuracy"]["steps"]
assert steps[-1]["name"] == "gptq" and steps[-1]["gain_db"] > 6
steps = report(f"{flag} rounding=nearest", text=text)["accuracy"]["steps"]
assert "gptq" not in [x["name"] for x in steps]

# Without samples nothing is measured, and the report says so.
blind = opt("--xnnpack-partition=quantize=dynamic", "--mlir-print-debuginfo", text=text)
assert not report(text=blind)["accuracy"]["outputs"]
assert sqnr(runner, text, blind, new) > 33
views = opt("--partition-report=file=-", "-o", "/dev/null", text=blind)
assert "the accuracy is not known" in views

# Samples in any form, on any number of threads, give the same bytes.
given = samples(8)
by_column = [
    given.items[i * 128 + j * 32 + k]
    for k in range(32)
    for j in range(4)
    for i in range(8)
]
save("0.npz", {"input_0": given, "output_0": Array("i4", (), [0])})
save("1.npz", {"input_0": given._replace(dtype="f8")}, zipfile.ZIP_DEFLATED)
save("2.npz", {"input_0": npy(given._replace(items=by_column), ">", True)})
os.mkdir("3.npz")
for i in range(8):
    one = Array("f4", (4, 32), given.items[i * 128 : (i + 1) * 128])
    save(f"3.npz/{i + 7}.npz", {"input_0": one})
flags = [f"--xnnpack-partition=rounding=gptq calibration={i}.npz" for i in range(4)]
modules = {opt(flag, text=text) for flag in flags}
assert modules == {opt(flags[0], "--mlir-disable-threading", text=text)}
assert runner.outputs(text, {"input_0": given}) == runner.outputs(
    text, os.path.abspath("3.npz")
)

# Inputs that are all zero, or all one number, get scales that every kernel takes.
for number in 0, 3:
    save("flat.npz", {"input_0": Array("f4", (4, 4, 32), [number] * 512)})
    result = report(
        "--arm-partition=target=ethos-u55-128 calibration=flat.npz", text=text
    )
    assert [x["conversion"] for x in result["host"]] == ["border"] * 2

# What is skipped or quantized already stays as it is.
graph = Graph()
x = graph.dq(
    "own_dq", graph.q("own_q", linear(graph, "first", graph.input("4x32xf32")))
)
partly = graph.text(linear(graph, "skipped", linear(graph, "second", x)))
flag = f"{XNNPACK} quantize=int8 min-sqnr=0 op-names-to-skip=skipped"
result = report(flag, text=partly)
assert precisions(result) == {"first": "int8", "second": "int8", "skipped": "float"}
assert (
    opt(flag, text=partly).count("torch.quantized_decomposed.quantize_per_tensor ") == 2
)

# A constant method needs no samples, and an infinite weight stays a float.
assert (
    precisions(report("--constant-method=n=1", XNNPACK, text=text))["first"] == "int8"
)
infinite = network([float("inf")] + [1] * 31)
result = report("--xnnpack-partition=quantize=dynamic", text=infinite)
assert "first" not in precisions(result) and precisions(result)["third"] == "dynamic"

# The integers at the border are in the report, the manifest and constant methods.
flags = U85, "--integer-io", "--lower-to-tosa", "--export-partitions=dir=parts"
module = opt(*flags, text=text)
ports = report(text=module)["integer_io"]
with open("parts/manifest.json") as file:
    [partition] = json.load(file)["partitions"]
for port, [listed] in zip(
    ports, (partition["inputs"], partition["outputs"]), strict=True
):
    assert (port["dtype"], listed["dtype"]) == ("int8", "int8")
    assert (port["scale"], port["zero_point"]) == (
        listed["scale"],
        listed["zero_point"],
    )
scale = runner.outputs(module, {}, "--function=input0_scale")["output_0"]
assert scale.items == [ports[0]["scale"]] and 4 < ports[0]["scale"] * 255 < 9
assert [*report(U85, "--integer-io=outputs", text=text)["integer_io"][0]][1] == "output"
flags = XNNPACK, "--integer-io", "--export-program=unplanned=inputs,outputs"
program = report(*flags, "--compile-partitions", text=text)["program"]
assert not program["kernels"] and program["methods"][0]["arena_bytes"] <= 64
