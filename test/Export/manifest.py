# RUN: rm -rf %t && mkdir %t
# RUN: %python %s %t %models
"""manifest.json says how to call each partition, and the folder holds no other."""

import json
import sys
from pathlib import Path

from part import opt

folder, models = map(Path, sys.argv[1:])
MODULE = """
!f = !torch.vtensor<[2,3],f32>
!u = !torch.vtensor<[2,3],ui8>
!t = !torch.tensor<[2,3],f32>
func.func @main(%a: !f loc("unread"), %x: !f loc("image"),
    %s: !t {part.buffer = "total", part.initial = dense<0.0> : tensor<2x3xf32>})
    -> (!f, !f) {
  %none = torch.constant.none
  %zero = torch.constant.int 0
  %one = torch.constant.int 1
  %seven = torch.constant.int 7
  %most = torch.constant.int 255
  %half = torch.constant.float 0.5
  %eighth = torch.constant.float 0.125
  %old = torch.copy.to_vtensor %s : !f
  %qx = Q(%x, %half, %seven)
  %qs = Q(%old, %eighth, %one)
  %dx = DQ(%qx, %half, %seven)
  %ds = DQ(%qs, %eighth, %one)
  %sum = torch.aten.add.Tensor %dx, %ds, %one : !f, !f, !torch.int -> !f
  %q = Q(%sum, %eighth, %zero)
  %y = DQ(%q, %eighth, %zero)
  torch.overwrite.tensor.contents %y overwrites %s : !f, !t
  return %a, %y : !f, !f
}
"""


def expand(line):
    """Spells out Q(...) and DQ(...)."""
    result, _, call = line.partition(" = ")
    name, _, operands = call.rstrip(")").partition("(")
    if name not in ("Q", "DQ"):
        return line
    types = "!torch.float, " + ", ".join(["!torch.int"] * 4)
    rest = (
        f": !f, {types} -> !u"
        if name == "Q"
        else f", %none : !u, {types}, !torch.none -> !f"
    )
    op = "quantize" if name == "Q" else "dequantize"
    return f"{result} = torch.quantized_decomposed.{op}_per_tensor {operands}, %zero, %most, %zero {rest}"


def export(*flags, form="mlir", text=None):
    opt(
        *flags,
        f"--export-partitions=dir={folder} format={form}",
        "-o=/dev/null",
        text=text,
    )
    return json.loads((folder / "manifest.json").read_text())["partitions"]


def port(name, scale, zero_point, model_input=None, model_output=None, state=None):
    shape, dtype = [2, 3], "uint8"
    return locals()


text = "\n".join(map(expand, MODULE.splitlines()))
ARM = "--arm-partition=tosa-spec=TOSA-1.0+INT"
for flags in [ARM], [ARM, "--lower-to-tosa"], [ARM, "--executor-partition"]:
    [entry] = export(*flags, form="tosa", text=text)
    assert (entry["function"], entry["file"]) == ("tosa_0", "tosa_0.tosa")
    assert (folder / "tosa_0.tosa").read_bytes()[4:8] == b"TOSA"
    assert entry["inputs"] == [
        port("image", 0.5, 7, model_input=1),
        port("input_1", 0.125, 1, state="total"),
    ], entry
    assert entry["outputs"] == [port("output_0", 0.125, 0, None, 1, "total")], entry

[entry] = export(models / "dynamic.pt2", "--custom-partition=ops=*")
assert entry["inputs"][0]["shape"] == [None, 8] and entry["inputs"][0]["scale"] is None

# An earlier run's partitions go, and the user's own files stay.
(folder / "tosa_9.mlir").write_text("mine")
assert len(export(models / "classifier.pt2", "--arm-partition")) == 3
assert len(export(models / "cnn.pt2", "--arm-partition")) == 1
assert sorted(x.name for x in folder.iterdir()) == [
    "manifest.json",
    "tosa_0.mlir",
    "tosa_9.mlir",
]
(folder / "manifest.json").write_text('{"partitions": [{"function": "../x"}, 3]}')
outside = folder.with_name("x.mlir")
outside.write_text("mine")
assert export(models / "cnn.pt2", "--arm-partition") and outside.exists()
