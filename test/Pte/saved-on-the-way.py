# RUN: rm -rf %t && mkdir %t && %python %s %t %models
"""A model gives the same program whether or not it was saved as MLIR first."""

import sys
from pathlib import Path

from archives import Program, as_bytes
from part import opt

folder, models = map(Path, sys.argv[1:])
direct, saved, later = (folder / x for x in ("direct.pte", "saved.mlir", "later.pte"))

# This one has tree specs of its own, and an input that export fixed.
program = Program()
fixed = {"constant_input": {"name": "n", "value": {"as_int": 2}}}
program.graph["inputs"].append({"as_int": 2})
program.signature["input_specs"].append(fixed)
program.returns(program.op("y", "relu.default", [3], self=program.input("x", [3])))
trees = {"in_spec": "the tree of inputs", "out_spec": "the tree of outputs"}
program.json["graph_module"]["module_call_graph"] = [{"signature": trees}]
(folder / "signed.pt2").write_bytes(as_bytes(program))

for model in *sorted(models.glob("*.pt2")), folder / "signed.pt2":
    for flags in [], ["--xnnpack-partition"]:
        opt(model, *flags, "-o", direct)
        opt(model, *flags, "-o", saved)
        opt(saved, "-o", later)
        assert direct.read_bytes() == later.read_bytes(), (model, flags)
assert all(tree.encode() in later.read_bytes() for tree in trees.values())
