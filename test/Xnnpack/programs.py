# RUN: rm -rf %t && mkdir %t && %python %s %t %models
"""What a program with XNNPACK holds. The peers' suite runs such programs."""

import re
import struct
import sys
from pathlib import Path

from graph_builder import Graph
from part import opt, report

folder, models = map(Path, sys.argv[1:])
FLAG, out = "--xnnpack-partition", folder / "model.pte"


def calls(*arguments, text=None):
    found = report(*arguments, "--compile-partitions", text=text)["program"]
    return [(x["delegate_calls"], x["kernel_calls"]) for x in found["methods"]]


for model in "cnn", "quantized":
    assert calls(models / f"{model}.pt2", FLAG) == [(1, 0)], model

# It takes what an earlier backend leaves.
chain = ["--custom-partition=ops=aten.max_pool2d", FLAG]
partitions = report(models / "cnn.pt2", *chain)["partitions"]
assert [x["backend"] for x in partitions].count("xnnpack") == 2, partitions

# A compiled module can be saved, and gives the same bytes.
opt(models / "cnn.pt2", FLAG, "-o", out)
direct, saved = out.read_bytes(), folder / "saved.mlir"
assert b"XnnpackBackend" in direct and b"XH00" in direct
opt(models / "cnn.pt2", FLAG, "--compile-partitions", "-o", saved)
opt(saved, "-o", out)
assert out.read_bytes() == direct

ELIDE = "--mlir-elide-resource-strings-if-larger=0"
done = opt(FLAG, "-o", out, text=opt(models / "cnn.pt2", ELIDE), check=False)
assert done.returncode == 1 and "a weight has no values" in done.stderr, done
lost = saved.read_text().replace("part.named_data = {", "part.named_data = {a = 1, ")
done = opt("-o", out, text=lost, check=False)
assert done.returncode == 1 and "has lost its weights" in done.stderr, done

# Two partitions, two methods and the host read one weight, which is stored once.
ROW, MATRIX = "!torch.vtensor<[1,64],f32>", "!torch.vtensor<[64,64],f32>"
WEIGHT = struct.pack("<4096f", *range(4096))
PRODUCT = f"%w, %none : {ROW}, {MATRIX}, !torch.none -> {ROW}"
BODY = f"""(%x: {ROW}, %i: !torch.vtensor<[1],si64>) -> {ROW} {{
  %w = torch.vtensor.literal(dense_resource<w> : tensor<64x64xf32>) : {MATRIX}
  %none = torch.constant.none
  %zero = torch.constant.int 0
  %a = torch.aten.linear %x, {PRODUCT}
  %b = torch.aten.atan %a : {ROW} -> {ROW}
  %c = torch.aten.linear %b, {PRODUCT}
  %d = torch.aten.index_select %w, %zero, %i
    : {MATRIX}, !torch.int, !torch.vtensor<[1],si64> -> {ROW}
  %y = torch.aten.mul.Tensor %c, %d : {ROW}, {ROW} -> {ROW}
  return %y : {ROW}
}}"""
text = f"""func.func @one{BODY} func.func @two{BODY}
{{-# dialect_resources: {{builtin: {{w: "0x04000000{WEIGHT.hex()}"}}}} #-}}"""
assert calls(FLAG, text=text) == [(2, 2), (2, 2)]
opt(FLAG, "-o", out, text=text)
assert out.read_bytes().count(WEIGHT) == 1 and out.stat().st_size < 1.5 * len(WEIGHT)

# What a node reads as it runs is an argument of the call, once if it is equal. Only
# what a node packs is named data, which the delegate may free.
graph = Graph()
y = graph.op(None, "aten.linear", graph.input("2x4xf32"), graph.weight("4x4xf32"), None)
for fill in 2, 3, 2:
    y = graph.op(None, "aten.mul.Tensor", y, graph.weight("4xf32", fill))
text = opt(f"{FLAG}=optimize=false", "--compile-partitions", text=graph.text(y))
[arguments] = re.findall(r"part.constant_arguments = \[(.*?)\]", text)
[named] = re.findall(r"part.named_data = {(.*?)}", text)
assert arguments.count("tensor<4xf32>") == 2 and named.count("dense_resource") == 1
done = opt("-o", out, text=text.replace(arguments, "1"), check=False)
assert done.returncode == 1 and "a weight has no values" in done.stderr, done
