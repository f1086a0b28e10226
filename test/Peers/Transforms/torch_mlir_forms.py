# RUN: %python %s %t %corpus
"""torch-mlir's two forms of a model give the plan and the numbers of its archive.

What a partition pass makes of them still lowers in torch-mlir.
"""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
import zoo
from device import Device
from eager import save
from forms import FORMS, TO_LINALG, save_form
from part import opt, report
from torch import nn

FOLDER, DEVICE = Path(sys.argv[1]), Device()
PASSES = ["--arm-partition=target=vgf", "--xnnpack-partition"]
LIST_PASSES = ["--mps-partition", "--neuropilot-partition"]
ZOO = ["convnext", "falcon", "lraspp", "resnet_blur", "swin2sr", "t5", "wav2vec2"]
CORPUS = [
    "bert",
    "gpt2",
    "llama",
    "vit",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "resnet18",
    "squeezenet",
    "super_resolution",
    "unet",
]


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def resize(mode="bilinear", **options):
    return lambda x: F.interpolate(x.relu(), mode=mode, **options)


def normalize(x, centred_along, scaled_along):
    variance = x.var(scaled_along, correction=0, keepdim=True)
    return (x - x.mean(centred_along, keepdim=True)) * (variance + 1e-3).rsqrt()


# Each has an op that must be in a partition, or with `!` must not.
SMALL = [
    ("layer_norm", nn.LayerNorm([5, 6])),
    ("rsqrt", nn.GroupNorm(2, 4)),
    ("!layer_norm", lambda x: normalize(x, 2, 3)),
    ("!layer_norm", lambda x: normalize(x, 1, 1)),
    ("batch_norm", nn.BatchNorm2d(4)),
    ("!batch_norm", nn.Sequential(nn.Conv2d(4, 3, 1), nn.BatchNorm2d(3))),
    (
        "!batch_norm",
        lambda x: (x[:, :1] - x[0, :, :1, :1]) * (x[1, :, :1, :1].abs() + 1).rsqrt(),
    ),
    ("mean", lambda x: x.var((1, 3))),
    ("mean", lambda x: x.mean(-1)),
    ("!mean", lambda x: x.sum(-1) / 5),
    ("_softmax", nn.Softmax(1)),
    ("_softmax", lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True)),
    ("linear", nn.Linear(6, 7)),
    ("linear", nn.Sequential(Call(lambda x: x.transpose(0, 2)), nn.Linear(6, 7))),
    ("hardswish", nn.Hardswish()),
    ("hardtanh", nn.Hardsigmoid()),
    ("hardtanh", nn.ReLU6()),
    ("leaky_relu", nn.LeakyReLU(0.3)),
    ("nearest2d", resize("nearest", scale_factor=2.0)),
    ("interpolate", resize(size=(7, 9))),
    ("interpolate", resize(size=(9, 11), align_corners=True)),
    ("cat", lambda x: F.pad(x.relu(), (2, 1, 1, 3), "reflect")),
    ("slice", lambda x: x.relu().roll(2, 2)),
    ("relu", lambda x: x.relu().as_strided((8, 30), (30, 1))),
    ("squeeze", lambda x: x.relu()[:, :1].squeeze(1)),
    ("relu", lambda x: (x.to(torch.int32).float() / 255).relu()),
    ("neg", lambda x: torch.where(x.new_ones((), dtype=torch.bool) & (x > 0), x, -x)),
]


def plan(path, flag):
    partitions = report(path, flag)["partitions"]
    return [[op["op"] for op in partition["ops"]] for partition in partitions]


def check_numbers(path, flags, inputs, wanted):
    opt(path, *flags, "-o", FOLDER / "model.pte")
    with DEVICE.load(FOLDER / "model.pte") as program:
        got = program.run(*inputs)[-len(wanted) :]
    for a, b in zip(got, wanted, strict=True):
        assert (a - b).abs().max() <= 1e-4 * b.abs().max(), (path, flags)


def lowers(text):
    command = ["torch-mlir-opt", TO_LINALG, "-o", "/dev/null"]
    return subprocess.run(command, input=text, text=True).returncode == 0


def check(model, inputs, wanted, op=None):
    for form in FORMS:
        path = save_form(model, form, FOLDER)
        for flag in PASSES:
            assert len(plan(path, flag)) == len(plan(model, flag)), (path, flag)
        check_numbers(path, PASSES[1:], inputs, wanted)
        if not op:
            continue
        taken = sum(plan(path, PASSES[1]), [])
        assert any(op.strip("!") in name for name in taken) != (op[0] == "!"), taken
        check_numbers(path, [], inputs, wanted)
        for flag in PASSES + LIST_PASSES:
            assert lowers(opt(path, flag)), (path, flag)


def check_saved(model, answers):
    arrays = np.load(answers)
    inputs, wanted = (
        [torch.from_numpy(arrays[k]) for k in arrays if k.startswith(kind)]
        for kind in ("input_", "output_")
    )
    check(model, inputs, wanted)


warnings.simplefilter("ignore")
FOLDER.mkdir(parents=True, exist_ok=True)
torch.manual_seed(0)
for i, (op, function) in enumerate(SMALL):
    print(i, op, flush=True)
    module, x = Call(function).eval(), torch.randn(2, 4, 5, 6) * 3
    zoo.shake(module)
    check(save(module, (x,), FOLDER / f"small{i}.pt2"), [x], [module(x)], op)
for name in ZOO:
    check_saved(*zoo.export(name, FOLDER))
for corpus in sys.argv[2:]:
    for name in CORPUS:
        check_saved(*(Path(corpus, "models", name + x) for x in (".pt2", ".npz")))
