# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""check and profile, in ExecuTorch's runtime."""

import json
import unittest
from math import inf

import part_opt
import torch
from eager import Model, save
from torch import nn

raises = unittest.TestCase().assertRaisesRegex
torch.manual_seed(0)
layers = nn.Sequential(
    nn.Conv2d(3, 8, 3), nn.Conv2d(8, 8, 7, groups=8), nn.Linear(8, 4)
)
model = Model(lambda self, x: self.layers(x).atan(), layers=layers).eval()
x = torch.randn(1, 3, 16, 16).to(memory_format=torch.channels_last)
program = part_opt.compile(torch.export.export(model, (x,)))

[sqnr] = program.check(x.contiguous())
assert sqnr > 100
# An error of a tenth is 20 dB.
[sqnr] = program.check((x,), model=lambda x: model(x) / 1.1, min_sqnr=19)
assert abs(sqnr - 20) < 0.01
for wrong, words in [
    (lambda x: model(x) / 1.1, "output 0 has an SQNR of 20.0 dB, below 60"),
    (lambda x: model(x) * inf, "-inf dB"),
    (lambda x: model(x)[0], r"the model gives torch.float32\[8, 8, 4\]"),
]:
    with raises(AssertionError, words):
        program.check(x, model=wrong)
assert program.check(x.numpy()) == program.check(x)
for wrong in x.double(), x[0], (x, x):
    with raises(RuntimeError, r"it got torch.float.*are Float\[1, 3, 16, 16\], with"):
        program.check(wrong)
with raises(ValueError, "no method 'step', only forward"):
    program.profile(x, method="step")


def count(self, x):
    x.mul_(2)
    return self.total.add_(x).log()


# Neither the state nor the caller's inputs change from one check to the next.
y = torch.tensor([0.0, 1, -1])
path = save(Model(count, total=torch.zeros(3)), (y,), "count.pt2")
counter = part_opt.compile({"step": path})
assert all(counter.check(y, method="step")[0] > 100 for _ in range(2)) and y[1] == 1

quantized = part_opt.compile(save(model, (x,), "model.pt2"), calibration=[(x,)] * 4)
assert 20 < quantized.check(x)[0] < 60

profile = program.profile(x, runs=2)
places = {(row.step.split(": ")[-1], row.module) for row in profile.rows}
assert {module for _, module in places} == {"", "layers.0", "layers.1", "layers.2"}
assert {("Convolution", "layers.1"), ("Fully Connected", "layers.2")} <= places, places
[host] = [row for row in profile.rows if row.step == "aten::atan.out"]
assert host.name == "atan" and ".py:" in host.location and host.seconds > 0
assert "layers.1, " in str(profile) and profile.report["profile"][0]["step"]
page = profile.report.html.split('type="application/json">')[1].split("</script>")[0]
assert json.loads(page)["profile"] == profile.report["profile"]
