# RUN: %python %s %t
"""Small float models, once quantized, run and come near PyTorch's numbers.

Rounding to 8 bits over four deviations each way gives 41 dB, and each model rounds some
tens of times, which leaves over 22. With 16 bits only the weights' error counts.
"""

import copy
import importlib.util
import math
import statistics
import sys
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from quantized_check import quantize, save_samples, sqnr
from random_programs import fq
from torch import nn
from tosa_check import run

torch.manual_seed(0)
U55, U85 = "ethos-u55-128", "ethos-u85-256"
FLOORS = {"int8": 22, "int16": 34, "dynamic": 32, "int4": 15, "auto": 22}
SAMPLES, SET_ASIDE = 32, [3, 6, 8, 14, 17, 23, 25, 28]
STATIC = [("xnnpack", "int8"), (U55, "int8"), (U85, "int16")]
LINEAR = [("xnnpack", "dynamic"), ("xnnpack", "int4")]


class Model(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.function = forward
        for name, part in parts.items():
            if torch.is_tensor(part):
                self.register_buffer(name, part)
            else:
                self.add_module(name, part)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def conv(channels=8, **options):
    return nn.Conv2d(channels, 8, 3, padding=1, **options)


def linear(inputs=32, outputs=32, **options):
    return nn.Linear(inputs, outputs, **options)


def image():
    return (torch.randn(1, 8, 8, 8),)


def rows():
    return (torch.randn(2, 6, 32),)


def padded():
    """Tokens and a mask, whose first row is padded on the right."""
    mask = torch.arange(6) < torch.tensor([[int(torch.randint(1, 7, ()))], [6]])
    return torch.randint(50, (2, 6)), mask.long()


def heads(m, x):
    return m.qkv(x).view(2, 6, 3, 4, 8).permute(2, 0, 3, 1, 4).unbind()


def masked_attention(m, tokens, mask):
    x = m.norm(m.table(tokens) + m.positions(torch.arange(6) + 0))
    y = F.scaled_dot_product_attention(*heads(m, x), mask[:, None, None].bool())
    x = x + y.transpose(1, 2).reshape(2, 6, 32)
    return (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def added_mask(m, tokens, mask):
    q, k, v = heads(m, m.table(tokens))
    bias = (1.0 - mask[:, None, None].float()) * torch.finfo(torch.float32).min
    return (q @ k.transpose(2, 3) / math.sqrt(8) + bias).softmax(-1) @ v


def empty_rows(m, tokens, mask):
    allowed = (mask[:, None, :, None] * mask[:, None, None]).bool()
    return F.scaled_dot_product_attention(*heads(m, m.table(tokens)), allowed)


def decoder(m, x):
    normed = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * m.gain
    y = F.scaled_dot_product_attention(*heads(m, normed), is_causal=True)
    x = x + y.transpose(1, 2).reshape(2, 6, 32)
    return x + m.down(F.silu(m.gate(x)) * m.up(x))


def spelt_softmax(x):
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)


def running_sum(m, x):
    m.state.copy_(m.state * 0.5 + m.a(x).tanh())
    return m.b(m.state)


def with_dead_channels():
    first = conv()
    first.weight.data[:3] *= torch.tensor([0, 1e-12, 1e-30]).view(3, 1, 1, 1)
    first.bias.data[:3] = torch.tensor([0, 1.0, -1.0])
    return nn.Sequential(first, conv())


def text_parts():
    return {"table": nn.Embedding(50, 32), "qkv": linear(32, 96)}


def pair(forward):
    return Model(forward, a=conv(), b=conv())


# A name, the model, what draws its inputs, and the targets with their schemes.
CASES = [
    (
        "a norm, a pool and a head",
        nn.Sequential(
            conv(bias=False),
            nn.BatchNorm2d(8),
            nn.Hardswish(),
            conv(groups=8),
            nn.ReLU6(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            linear(128, 10),
        ),
        image,
        [*STATIC, ("vgf", "int8"), (U55, "int16"), (U55, "auto")],
    ),
    (
        "a slice and a sum of very different ranges",
        pair(lambda m, x: m.a(x)[:, 2:6] * 300 + m.b(x)[:, :4] / 300),
        image,
        STATIC,
    ),
    (
        "cat beside a relu in place",
        pair(lambda m, x: torch.cat([m.a(x).relu_(), x, m.b(x)], 1).relu_()),
        image,
        STATIC,
    ),
    (
        "tensors that are zero or constant",
        pair(lambda m, x: m.a(F.relu(m.b(x) - 100)) + (x * 0 + 3) * x),
        image,
        STATIC,
    ),
    ("dead channels", with_dead_channels(), image, STATIC),
    (
        "transposed convolutions and a group norm",
        nn.Sequential(
            nn.ConvTranspose2d(8, 6, 2, 2),
            nn.GroupNorm(2, 6),
            nn.SiLU(),
            nn.ConvTranspose2d(6, 4, 3, groups=2),
        ),
        image,
        [("xnnpack", "int8"), (U85, "int8"), (U85, "int16")],
    ),
    (
        "a part that is quantized already",
        pair(lambda m, x: m.b(fq(F.avg_pool2d(fq(m.a(x), 0.03), 2), 0.02))),
        image,
        STATIC[:2],
    ),
    (
        "a normalised weight, used twice",
        Model(
            lambda m, x: m.a(m.a(x).tanh()) @ m.matrix,
            a=nn.utils.parametrizations.weight_norm(linear()),
            matrix=torch.randn(32, 5),
        ),
        rows,
        STATIC + LINEAR,
    ),
    (
        "an encoder layer",
        nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True),
        rows,
        [*STATIC, *LINEAR, (U55, "int16"), ("vgf", "auto")],
    ),
    (
        "masked attention and integer positions",
        Model(
            masked_attention,
            positions=nn.Embedding(6, 32),
            norm=nn.LayerNorm(32, eps=1e-12),
            **text_parts(),
        ),
        padded,
        STATIC + LINEAR,
    ),
    (
        "a softmax that is spelt out",
        Model(lambda m, x: spelt_softmax(m.a(x)), a=linear()),
        rows,
        STATIC,
    ),
    ("a mask that is added", Model(added_mask, **text_parts()), padded, STATIC),
    ("masked rows in Core ATen", Model(empty_rows, **text_parts()), padded, STATIC),
    (
        "an encoder layer in Core ATen",
        nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True),
        rows,
        STATIC + LINEAR,
    ),
    ("rows that are all masked", Model(empty_rows, **text_parts()), padded, STATIC),
    (
        "a decoder layer",
        Model(
            decoder,
            gain=torch.rand(32) + 0.5,
            qkv=linear(32, 96, bias=False),
            gate=linear(),
            up=linear(),
            down=linear(),
        ),
        rows,
        STATIC + LINEAR,
    ),
    (
        "state",
        Model(running_sum, a=linear(), b=linear(), state=torch.zeros(2, 6, 32)),
        rows,
        STATIC + LINEAR,
    ),
    (
        "a recurrent layer",
        Model(lambda m, x: m.gru(x)[0], gru=nn.GRU(32, 32, batch_first=True)),
        rows,
        STATIC + LINEAR,
    ),
    (
        "16-bit floats",
        nn.Sequential(linear(), nn.LayerNorm(32), nn.GELU(), linear()).half(),
        lambda: (rows()[0].half(),),
        [("xnnpack", "int8"), *LINEAR],
    ),
]


def check(folder, name, model, draw, runs):
    model.eval()
    calls = [draw() for _ in range(SAMPLES + 16)]
    calibration = save_samples(folder / "samples.npz", calls[:SAMPLES])
    program = torch.export.export(model, calls[0])
    program = program.run_decompositions() if "Core ATen" in name else program
    torch.export.save(program, folder / "model.pt2")
    twin = copy.deepcopy(model)
    wanted = [twin(*inputs) for inputs in calls]
    for target, scheme in runs:
        options = f"quantize={scheme}"
        report, execute = quantize(folder / "model.pt2", calibration, target, options)
        got = [outputs[0] for outputs in execute(calls)]
        # A rare value beyond its range would decide a sum over so few numbers.
        fresh = range(SAMPLES, len(calls))
        measured = statistics.median(sqnr([got[i]], [wanted[i]]) for i in fresh)
        aside = sqnr([got[i] for i in SET_ASIDE], [wanted[i] for i in SET_ASIDE])
        reported = report["accuracy"]["outputs"][0]["sqnr_db"]
        totals, count = report["totals"], len(report["partitions"])
        floats = [x for x in report["accuracy"]["layers"] if x["precision"] == "float"]
        problems = {
            "inexact": measured < FLOORS[scheme],
            "misreported": abs(aside - reported) > 2,
            "products on the host": totals["host_multiply_accumulates"],
            "several partitions": count != 1,
            "layers in floats": floats and target.startswith("ethos"),
        }
        found = [what for what, holds in problems.items() if holds]
        figures = f"{measured:.1f} dB, {aside:.1f} reported as {reported:.1f}"
        print(f"{name}, {target} {scheme}: {figures}", *found)
        if target.startswith("ethos") and importlib.util.find_spec("ethosu"):
            run("part-opt", folder / "m.mlir", "-o", folder / "m.pte")
        yield from found


warnings.simplefilter("ignore")
torch.set_grad_enabled(False)
work = Path(sys.argv[1])
work.mkdir(parents=True, exist_ok=True)
chosen = [x for x in CASES if all(word in x[0] for word in sys.argv[2:])]
assert not [problem for case in chosen for problem in check(work, *case)]
