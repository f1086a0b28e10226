# RUN: rm -rf %t && %python %s %t
"""Whole numbers, flat rows, long sums, infinities and NaNs, on each CPU."""

from math import inf, nan

import torch
from device import HOST
from device_checks import ALL_CPUS, XNNPACK, device_of, run_checks, write
from eager import Model
from torch.nn import functional as F

EDGES = torch.tensor(
    [0, -0.0, inf, -inf, 1, -1, 49, 88.5, 1e6, 1e30, -1e30, 3e38, 2e-38]
)


def same(functions, *inputs, rtol=0, atol=0, cpus=ALL_CPUS, calls=(), **options):
    """Each function gives what PyTorch does, on the host and on XNNPACK."""
    model = Model(lambda *xs: [function(*xs) for function in functions])
    for flags, devices in ([], [HOST]), ([XNNPACK], cpus):
        path = write(model, inputs, *flags, **options)
        for cpu in devices:
            with device_of(cpu).load(path) as program:
                for call in inputs, *calls:
                    torch.testing.assert_close(
                        program.run(*call),
                        model(*call),
                        rtol=rtol,
                        atol=atol,
                        equal_nan=True,
                        msg=lambda text, where=(flags, cpu): f"{where}: {text}",
                    )


def check_whole_numbers():
    mask = torch.ones(100, 100).tril()
    same([lambda x: x.sum(1), lambda x: x.sum(0), lambda x: x.sum()], mask)
    rows = torch.arange(1.0, 200)[:, None].expand(-1, 41).contiguous()
    same(
        [lambda x: x.mean(1).long(), lambda x: (x * x).sqrt(), lambda x: x * 41 / 41],
        rows,
    )
    same([lambda x: F.avg_pool2d(x[None, None], (1, 7)).floor()], rows)
    same([lambda x: F.normalize(x[:, :1]).long()], rows)


def check_wide_sums():
    whole = [lambda x: x.sum(1), lambda x: x.sum(0), torch.floor]
    same(whole, torch.arange(6).view(2, 3) + 2**40, cpus=[HOST])
    sums = [lambda x: x.sum(1), lambda x: x.mean(1)]
    same(sums, torch.rand(2, 9, dtype=torch.float64), rtol=1e-14, cpus=[HOST])


def check_small_halves():
    x = torch.tensor([3e-5, -6e-8, 78, -4e-5]).half().view(1, 1, 4, 1)
    forms = [torch.ceil, torch.relu, lambda x: x * x.mT, lambda x: x.amax(3)]
    same([*forms, lambda x: F.max_pool2d(x, (2, 1))], x)


def check_functions():
    names = ["sqrt", "rsqrt", "exp", "log", "sigmoid", "tanh", "sign"]
    functions = [getattr(torch, name) for name in names]
    same(functions, EDGES.repeat(5), rtol=2e-5, atol=1e-37)
    same(functions, EDGES[:9].half(), rtol=1e-3)
    powers = [lambda x, p=p: x.abs() ** p for p in (0.5, -0.5, -1)]
    same(powers, EDGES, rtol=1e-6, atol=1e-37)
    same([torch.exp, torch.log], torch.tensor([nan, 1]), rtol=1e-6)


def check_flat_rows():
    rows = (
        torch.tensor([0.3, 21.3, -1e4]).repeat(8)[:, None].expand(-1, 768).contiguous()
    )
    norms = [
        lambda x: F.layer_norm(x, [768], eps=1e-12),
        lambda x: F.layer_norm(x[:1], [768], eps=1e-12),
        lambda x: F.layer_norm(x.view(24, 4, -1), [4, 192], eps=1e-12),
    ]
    same(norms, rows, atol=1e-2)


def check_long_sums():
    image = torch.full((3, 1080, 1921), 0.7)
    sums = [torch.mean, torch.sum, lambda x: x.view(-1).mean(0), lambda x: x.mean(1)]
    same(sums, image, rtol=5e-6, cpus=[HOST])
    line = torch.full((70001,), 0.7)
    same([lambda x: x.cumsum(0)], line, rtol=5e-6, cpus=[HOST])
    shapes = (({0: torch.export.Dim("n", max=10**5)},),)
    same([torch.mean], line, rtol=5e-6, cpus=[HOST], dynamic_shapes=shapes)


def check_tested_nans():
    x, w = torch.randn(2, 4, 6, 6), torch.randn(4, 4, 1, 1)
    x[0, 1, 2, 3], x[1, 0, 0, :2] = nan, torch.tensor([inf, -inf])
    feeders = [
        lambda x: x.abs().max(),
        lambda x: x.amin(1),
        lambda x: F.max_pool2d(x, 2),
        lambda x: F.avg_pool2d(x, 2),
        lambda x: F.conv2d(x, w).relu(),
        lambda x: F.linear(x, torch.ones(3, 6), torch.ones(3)).clamp(0, 1),
        lambda x: x @ x.abs(),
        lambda x: torch.maximum(x, x[:1]),
        lambda x: x.sum(3),
        lambda x: x.softmax(1),
        lambda x: F.layer_norm(x, [6]),
        *(torch.exp, torch.log, torch.sqrt, torch.sin, torch.sigmoid, F.elu),
    ]
    same([lambda x, f=f: f(x).isnan() for f in feeders], x)
    same([lambda x: (y := F.avg_pool2d(x, 2)) != y], x)
    same([lambda x: F.max_pool2d(x, 2).nan_to_num(7)], x)
    same([lambda x: F.max_pool2d(x, 3, 1, return_indices=True)[1]], x, cpus=[HOST])


def check_attention():
    q, k, v = torch.ones(1, 3, 4, 2), torch.randn(1, 3, 5, 2), torch.randn(1, 3, 5, 2)
    k[0, 0], k[0, 1, :2] = -inf, -inf
    lowest = torch.finfo(torch.float32).min
    mask = torch.tensor([[0, 0, -inf, -inf, -inf], [-inf, lowest, lowest, -inf, -inf]])
    mask = torch.cat([mask, torch.full((1, 5), -inf), torch.zeros(1, 5)])
    attend = F.scaled_dot_product_attention
    forms = [
        lambda *xs: attend(*xs[:3]),
        attend,
        lambda *xs: attend(*xs[:3], is_causal=True),
    ]
    for core in False, True:
        same(forms, q, k, v, mask, atol=1e-5, core=core)


def check_fractional_factors():
    size = torch.export.Dim.DYNAMIC(max=200)
    forms = [
        lambda x, mode=mode, factor=factor: F.interpolate(x, None, factor, mode)
        for mode in ("nearest", "bilinear")
        for factor in (1.1, 2.1)
    ]
    calls = [(torch.randn(1, 1, *shape),) for shape in ((8, 8), (8, 12), (8, 150))]
    options = {"calls": calls, "dynamic_shapes": (({2: size, 3: size},),)}
    same(forms, torch.randn(1, 1, 20, 20), atol=1e-4, cpus=[HOST], **options)
    for call in calls:
        same(forms, *call, atol=1e-4, cpus=[HOST])


def check_empty_batch():
    w = torch.randn(4, 1, 3, 3)
    forms = [
        lambda x: F.max_pool2d(F.conv2d(x, w, groups=4), 2),
        lambda x: torch.cat([x, x * 2], 1),
        lambda x: x.amax(1),
        lambda x: x.var(1),
        lambda x: x.log_softmax(1),
    ]
    shapes = (({0: torch.export.Dim("n", max=8)},),)
    options = {"calls": [(torch.ones(0, 4, 6, 6),)], "dynamic_shapes": shapes}
    same(forms, torch.randn(3, 4, 6, 6), atol=1e-5, cpus=[HOST], **options)


def check_rare_forms():
    x = torch.randn(2, 3, 1)
    same([lambda x: F.max_pool2d(x, (3, 2), None, 1, (1, 2))], x, cpus=[HOST])
    index = torch.randint(50, (30000,))
    product = [lambda x, i: torch.ones(50).scatter_reduce(0, i, x, "prod")]
    same(product, torch.randint(2, (30000,)) * 2.0 - 1, index, cpus=[HOST])


run_checks(globals())
