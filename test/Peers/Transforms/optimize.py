# RUN: %python %s %t
"""What `optimize` folds, narrows and replaces gives PyTorch's numbers."""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401  (q and dq)
import torch.nn.functional as F
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
torch.set_grad_enabled(False)
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)


class Net(nn.Module):
    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            (self.add_module if isinstance(part, nn.Module) else self.register_buffer)(
                name, part
            )

    def forward(self, *inputs):
        return self.function(self, *inputs)


def run(net, inputs, flags):
    """Compares the saved model with `net`, and returns the report."""
    arrays, lowered = folder / "m.npz", folder / "m.mlir"
    named = {f"input_{i}": x for i, x in enumerate(inputs)}
    np.savez(arrays, **named, **{f"output_{i}": y for i, y in enumerate(net(*inputs))})
    flags = [*flags, "--partition-report=format=json file=-", "-o", lowered]
    report = subprocess.check_output(["part-opt", folder / "m.pt2", *flags])
    subprocess.check_output(
        ["part-run", lowered, f"--input={arrays}", f"--expect={arrays}"]
    )
    return json.loads(report)


def check(function, inputs, flag, host=(), **parts):
    """Returns the changes. `host` are the only kinds of op that may stay there."""
    net = Net(function, **parts).eval()
    torch.export.save(torch.export.export(net, inputs), folder / "m.pt2")
    report = run(
        net, inputs, [f"{flag} optimize", *["--lower-to-tosa"] * ("arm" in flag)]
    )
    left = {x["op"].split(".")[1] for x in report["host"]}
    assert left == set(host) and len(report["partitions"]) == 1, report["host"]
    return {
        (x["change"], x["op"].split(".")[1]) for x in report["optimize"]["rewrites"]
    }


def only(ops):
    return f"--custom-partition=decompose=on-demand ops={','.join(f'aten.{x}.*' for x in ops.split())}"


def constants(m, x):
    a, i = m.a, m.i
    n = torch.arange(-7, 13).view(4, 5)
    written = torch.zeros(4, 5)
    written[1:3, ::2] = 2.5
    return [
        x.relu(),
        *(
            f(a)
            for f in (torch.neg, torch.abs, torch.exp, torch.sin, torch.cos, torch.tanh)
        ),
        *(
            f(a * 3)
            for f in (torch.sigmoid, torch.sign, torch.floor, torch.ceil, torch.trunc)
        ),
        *(
            f(a.abs())
            for f in (torch.sqrt, torch.rsqrt, torch.log, torch.log2, torch.reciprocal)
        ),
        *(
            f(n, -3)
            for f in (torch.fmod, torch.remainder, torch.floor_divide, torch.div)
        ),
        *(
            f(n, 2)
            for f in (torch.eq, torch.ne, torch.lt, torch.le, torch.gt, torch.ge)
        ),
        *(
            f(a, n)
            for f in (torch.maximum, torch.minimum, torch.mul, torch.logical_and)
        ),
        *(
            f(a, 1)
            for f in (torch.sum, torch.mean, torch.amax, torch.amin, torch.cumsum)
        ),
        *(
            n & 6,
            n | 1,
            n.div(3, rounding_mode="trunc"),
            torch.sub(a, n, alpha=2),
            a**2,
        ),
        *(
            (n > 9).any(1),
            (n > 9).any((0, 1)),
            (n > 0).cumsum(0),
            a.clamp(-0.5, 0.2),
            torch.where(n > 0, a, 1.0),
        ),
        *(
            a @ a.T,
            (a * 9).long(),
            n.bool(),
            a.flip(0, 1),
            a.repeat(2, 1, 2),
            a[-1],
            a[:, 1::2],
        ),
        *(
            a[i],
            a[:, i - 4],
            a[i[:, None], i],
            a.gather(1, i[None]),
            a.index_select(1, i),
        ),
        *(F.embedding(i, a), torch.cat([a, n], 1), a.triu(1), a.roll(2, 1), written),
        *(torch.tensor(0.1).expand(2) == 0.1, torch.arange(0, 1, 0.3), torch.eye(3)),
    ]


x = torch.randn(2, 4, 9, 8)
check(constants, (x,), only("relu"), a=torch.randn(4, 5), i=torch.tensor([3, 0, 2]))


def norm(kind, channels=4):
    layer = kind(channels)
    for tensor in (layer.weight, layer.bias, layer.running_mean):
        tensor.normal_()
    layer.running_var.uniform_(0.1, 2)
    return layer


merged = nn.Sequential(
    nn.Conv2d(4, 4, 3, groups=2),
    norm(nn.BatchNorm2d),
    nn.Flatten(),
    nn.Linear(168, 4, bias=False),
    norm(nn.BatchNorm1d),
)
assert check(
    lambda m, x: [m.net(x)], (x,), only("conv2d linear flatten"), net=merged
) == {("merged", "batch_norm")}
for dtype in torch.float32, torch.float16:
    spread = nn.ConvTranspose2d(4, 6, 3, 2, groups=2), norm(nn.BatchNorm2d, 6)
    spread = nn.Sequential(*spread, nn.Conv2d(6, 4, 1), norm(nn.BatchNorm2d)).to(dtype)
    ops = only("conv2d conv_transpose2d")
    check(lambda m, x: [m.net(x)], (x.to(dtype),), ops, net=spread)
# Threads scale a large weight, and the second norm must wait for the first.
wide = nn.Linear(576, 2048), norm(nn.BatchNorm1d, 2048), norm(nn.BatchNorm1d, 2048)
check(
    lambda m, x: [m.net(x)], (x.view(1, -1),), only("linear"), net=nn.Sequential(*wide)
)


def positions(m, ids, start, mask):
    at = torch.arange(3) + start[0]
    steps = (ids != 0).cumsum(1) * 2 - 1
    best = m.table(ids).argmax(-1)
    return [
        m.table(at) + m.table(steps.clamp(min=0)) + m.table(best % 3),
        (mask * 2).float(),
    ]


# Nothing bounds the mask, so it is not narrowed.
inputs = torch.tensor([[5, 0, 9]]), torch.tensor([4]), torch.tensor([2**40, 1])
changes = check(
    positions,
    inputs,
    "--arm-partition=tosa-spec=TOSA-1.0+INT+FP",
    ["_to_copy", "mul", "to"],
    table=nn.Embedding(10, 6),
)
assert {("narrowed", x) for x in ("embedding", "cumsum", "argmax", "add")} <= changes


def cached(m, x, at, cache):
    def rounded(y):
        grid = 0.02, 3, -128, 127, torch.int8
        ops = torch.ops.quantized_decomposed
        return ops.dequantize_per_tensor(ops.quantize_per_tensor(y, *grid), *grid)

    new = rounded(rounded(x).amax(1, keepdim=True)).expand(2, 4)
    states = cache.index_put([at], rounded(new)), torch.cat([cache, rounded(new)])
    return [*states, *(rounded(rounded(y).amax(0)) for y in states)]


inputs = torch.randn(2, 3), torch.tensor([4, 1]), torch.randn(6, 4) * 2
left = ["_to_copy", "cat", "index_put", "quantize_per_tensor", "dequantize_per_tensor"]
changes = check(cached, inputs, "--arm-partition=tosa-spec=TOSA-1.0+INT", left)
assert changes >= {("quantized", "cat"), ("quantized", "index_put")}

VIEWS = "view unsqueeze squeeze expand slice cat "
FORMS = [
    (lambda m, x: [(x > 1).any(1)], "gt _to_copy amax"),
    (lambda m, x: [(x > 2).any(), x.sum((1, 3))], "gt _to_copy mean mul"),
    (lambda m, x: [x.cumsum(2), x.flip(1, 3)], "add"),
    (lambda m, x: [F.interpolate(x.relu(), scale_factor=(2, 3))], "relu"),
    (
        lambda m, x: [F.interpolate(x, (13, 5), mode="bilinear")],
        "index_select add sub mul",
    ),
    (lambda m, x: [m.norm(x)], "mul add"),
    (lambda m, x: [m.norm(x), m.line(x.view(2, 4, 72))], "conv2d"),
]
for function, ops in FORMS:
    parts = {"norm": norm(nn.BatchNorm2d), "line": nn.Conv1d(4, 6, 3, 2, 1, 2)}
    changes = check(function, (x,), only(VIEWS + ops), **parts)
    assert "replaced" in dict(changes), ops

(folder / "npu.yaml").write_text("""
name: npu
ops:
  - op: aten.conv2d
    require: ["weight.shape[2] <= 3", "weight.shape[3] <= 3", "stride == 1"]
  - op: aten.max_pool2d
    require: [kernel_size <= 3, stride == 1]
  - op: aten.permute
    require: [self.rank <= 4]
  - op: [aten.view, aten.slice, aten.add, aten.constant_pad_nd]
""")


def large(m, x):
    pools = F.max_pool2d(x, (5, 4), (2, 3), (2, 1)), F.max_pool2d(x, 2)
    return [m.conv(x), *pools, x.view(2, 2, 2, 3, 3, 8).permute(4, 0, 5, 2, 1, 3)]


conv = nn.Conv2d(4, 6, (7, 4), (2, 3), (3, 1), (1, 2), 2)
check(large, (x,), f"--custom-partition=target-file={folder}/npu.yaml", conv=conv)


def masked(m, x):
    """One mask leaves a row empty. Each is worked out twice."""
    masks = [torch.ones(9, 9, dtype=torch.bool).tril(-k) for k in (0, 1, 0, 1)]
    return [F.scaled_dot_product_attention(x, x, x, mask) for mask in masks]


check(masked, (x,), only(VIEWS + "matmul mul add permute clamp slice _softmax"))
assert "= torch.aten.where" not in (folder / "m.mlir").read_text()


def varying(m, ids, mask, image):
    """The mask is looked up as Hugging Face's models do it."""
    length = ids.shape[1]
    seen = mask.bool()[
        torch.zeros(1, 1, 1, 1, dtype=torch.long), torch.arange(length) - length
    ]
    heads = m.table(ids).view(1, length, 2, 3).transpose(1, 2)
    mixed = F.scaled_dot_product_attention(heads, heads, heads, seen)
    return [mixed, F.pad(F.interpolate(image, scale_factor=3), (1, 2))]


def draw(length):
    mask = torch.arange(length)[None] % 3
    return torch.randint(10, (1, length)), mask, torch.randn(1, 2, 4, length)


net, size = (
    Net(varying, table=nn.Embedding(10, 6)),
    torch.export.Dim("n", min=2, max=64),
)
program = torch.export.export(
    net, draw(5), dynamic_shapes=(({1: size}, {1: size}, {3: size}),)
)
torch.export.save(program, folder / "m.pt2")
[symbol] = {str(x) for x in program.range_constraints if x.is_symbol}
SHAPE = "--arm-partition=tosa-spec=TOSA-1.1+INT+FP+shape"
for length, flags in (
    (5, [SHAPE]),
    (7, [SHAPE]),
    (7, [f"--set-sizes={symbol}=7", "--arm-partition"]),
):
    report = run(net, draw(length), [*flags, "--lower-to-tosa"])
    assert len(report["partitions"]) == 1
    left = {x["op"].split(".")[1] for x in report["host"]}
    assert left <= {"_to_copy", "to", "sym_size", "arange", "sub"}, left


def slices(m, ids, x):
    """Ends of every kind, on static and dynamic dims, within and past the sizes."""
    length = ids.shape[1]
    return [
        *(x[:, 0], x[:, -1], x[..., 2], x[:, 1:], x[:, :-1], x[:, -2:], x[..., 1:3]),
        *(x[:, 1:99], x[:, -99:], x[:, :3], *x.chunk(2, 2), *x.unbind(2)),
        *(m.a[:length] * 2, m.a[1:length, 1], x[:, 0, :1] * torch.arange(1, length)),
        torch.arange(length, dtype=torch.float32).exp(),
    ]


def draw(batch, length):
    return torch.full((batch, length), 2**40), torch.randn(batch, length, 4)


net, sizes = Net(slices, a=torch.randn(64, 3)), {0: "b", 1: "n"}
sizes = {i: torch.export.Dim(name, min=4, max=64) for i, name in sizes.items()}
program = torch.export.export(net, draw(4, 6), dynamic_shapes=((sizes, sizes),))
torch.export.save(program, folder / "m.pt2")
for shape in (4, 4), (5, 9), (6, 64):
    flags = [SHAPE, "--lower-to-tosa", f"--export-partitions=dir={folder}"]
    report = run(net, draw(*shape), flags)
    strict = "--tosa-validate=strict-op-spec-alignment"
    subprocess.check_output(["mlir-opt", strict, folder / "tosa_0.mlir"])
    left = {x["op"].split(".")[1] for x in report["host"]}
    assert len(report["partitions"]) == 1 and left <= {"_to_copy", "to"}, report["host"]
