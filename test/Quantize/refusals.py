# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Bad options and bad samples each give one error that names the cause."""

import math
import os
from pathlib import Path

from arrays import Array, npy, save
from graph_builder import Graph
from part import opt
from quantizing import network, refuses, samples, saved

text = network()
saved("good.npz")
U55 = "--arm-partition=target=ethos-u55-128"

for options, message in [
    ("quantize=int3", "must be auto, int8, int16, dynamic or int4"),
    ("quantize=int8", "quantize=int8 needs sample inputs; give calibration=PATH"),
    ("quantize=dynamic min-sqnr=9", "min-sqnr needs sample inputs"),
    ("quantize=int4 rounding=gptq", "rounding=gptq needs sample inputs"),
    ("quantize=int4 rounding=up", "must be nearest or gptq"),
    ("quantize=int4 group-size=48", "must be a multiple of 32"),
    ("quantize=dynamic group-size=32", "group-size is for quantize=int4"),
    ("rounding=nearest", "rounding does nothing without quantize or calibration"),
    ("modules-to-keep-float=a", "modules-to-keep-float does nothing without"),
    ("calibration=good.npz min-sqnr=nan", "must be a number of dB"),
    ("calibration=good.npz quantize=int16", "xnnpack takes none of these ops in int16"),
    ("calibration=none.npz", "calibration 'none.npz': No such file"),
]:
    refuses(message, text, f"--xnnpack-partition={options}")
refuses("tosa cannot choose scales at run time", text, f"{U55} quantize=dynamic")
flag = "--arm-partition=tosa-spec=TOSA-1.0+FP calibration=good.npz"
refuses("tosa takes no integer ops", text, flag)
flags = "--custom-partition=ops=aten.relu", f"{U55} calibration=good.npz"
refuses("give calibration to the first partition pass", text, *flags)
tosa = """func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}"""
refuses("only a model in the torch dialect", tosa, f"{U55} calibration=good.npz")


def with_item(number):
    array = samples(8)
    array.items[5 * 128 + 3] = number
    return {"input_0": array}


whole = Array("i4", (8, 4, 32), [1] * 1024)
for arrays, message in [
    ({"arr_0": samples()}, "there is no array 'input_0'"),
    ({"input_1": samples()}, "there is no array 'input_0' in sample 0"),
    ({"input_0": samples(), "input_1": samples()}, "but the model takes 1 input"),
    ({"input_0": samples(8, (4, 31))}, "'input_0' is f32[4,31] in sample 0, but the"),
    ({"input_0": samples(4, (32,))}, "needs one more leading axis"),
    ({"input_0": Array("f4", (), [1])}, "has no axis that counts the samples"),
    ({"input_0": whole}, "'input_0' is int32[4,32] in sample 0"),
    ({"input_0": samples(3)}, "array 'input_0' has 3 samples, and at least 4"),
    ({"input_0": samples(0)}, "array 'input_0' has 0 samples"),
    ({"input_0": npy(samples())[:-4]}, "array 'input_0' is f32[16,4,32], but holds"),
    (with_item(math.nan), "array 'input_0' has a NaN in sample 5, at element 3"),
    (with_item(math.inf), "array 'input_0' has an infinity in sample 5"),
]:
    refuses(message, text, f"{U55} calibration={save('bad.npz', arrays)}")

damaged = bytearray(Path("good.npz").read_bytes())
damaged[4000] ^= 1
Path("bad.npz").write_bytes(damaged)
refuses("array 'input_0' is damaged", text, f"{U55} calibration=bad.npz")

os.mkdir("folder")
refuses("the folder holds no .npz file", text, f"{U55} calibration=folder")
for i in range(5):
    one = samples(1, (4, 32 - (i == 3)))
    save(f"folder/{i}.npz", {"input_0": one._replace(shape=one.shape[1:])})
refuses("'input_0' is f32[4,31] in 3.npz", text, f"{U55} calibration=folder")

# A sample that the model cannot run is named too.
graph = Graph()
x = graph.op("layer", "aten.relu", graph.input("4x32xf32"))
random = graph.text(graph.op("noise", "aten.rand_like", x, *[None] * 5))
refuses("in sample 0, cannot run aten.rand", random, f"{U55} calibration=good.npz")

# A program for a device that gets nothing is an error, and a module is not.
message = "ethos-u55-128 got nothing, so the whole program would run on the CPU"
done = opt(U55, "-o", "float.pte", text=text, check=False)
assert done.returncode == 1 and message in done.stderr, done.stderr
assert "aten.linear.default at first" in done.stderr and "calibration=" in done.stderr
assert not os.path.exists("float.pte")
refuses(message, opt(U55, text=text), "--export-program=file=float.pte")

refuses("finds no q or dq at the model's border", text, "--integer-io")
refuses("takes inputs, outputs or both", text, "--export-program=unplanned=weights")
