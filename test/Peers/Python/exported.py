# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""An ExportedProgram gives the command's bytes, and they compute what it does."""

from pathlib import Path

import part_opt
import torch
from executorch.runtime import Runtime
from part import opt

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU()).eval()
x = torch.randn(1, 3, 8, 8)
exported = torch.export.export(model, (x,))
program = part_opt.compile(exported)

torch.export.save(exported, "model.pt2")
opt("model.pt2", "--xnnpack-partition", "-o", "model.pte")
assert program.buffer == Path("model.pte").read_bytes()
assert program.report["totals"]["host_ops"] == 0

[y] = Runtime.get().load_program(program.buffer).load_method("forward").execute([x])
torch.testing.assert_close(y, model(x))
