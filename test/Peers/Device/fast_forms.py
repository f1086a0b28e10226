# RUN: rm -rf %t && %python %s %t
"""Ops that XNNPACK gets in another form, and that leave no work to the host."""

from math import inf, nan

import torch
from delegated import dynamic, same
from device_checks import ALL_CPUS, run_checks
from torch import nn, randn
from torch.nn import functional as F
from torch.nn.utils import parametrizations


def check_computed_weights():
    w = randn(8, 4, 3, 3)
    weights = [
        lambda: F.batch_norm(w.view(1, 8, -1), None, None, training=True).view_as(w),
        lambda: F.layer_norm(w, [4, 3, 3]),
        lambda: torch.cat([w, w.flip(2)]),
        lambda: w.chunk(2)[1],
        lambda: w[:1, :1].expand(5, 4, 3, 3),
    ]
    forms = [lambda x, weight=weight: F.conv2d(x, weight()) for weight in weights]
    forms += [
        parametrizations.weight_norm(nn.Conv2d(4, 4, 3)),
        parametrizations.spectral_norm(nn.Conv2d(4, 4, 3)),
    ]
    for core in False, True:
        same(forms, randn(1, 4, 5, 5), core=core)


def check_filters_that_are_inputs():
    up = F.conv_transpose2d
    forms = [
        lambda x, w: F.conv2d(x, w, w[:, 0, 0, 0], padding=1),
        lambda x, w: F.conv2d(x, w[:, :2], None, (2, 3), (0, 2), (2, 1), 2),
        lambda x, w: F.conv2d(x, w[:4, :1], groups=4, padding="same"),
        lambda x, w: F.conv2d(x, w[..., :1, :1], stride=2),
        lambda x, w: F.conv1d(x[:, :, 0], w[:, :, 0], stride=2),
        lambda x, w: F.conv3d(x[:, None], w[:, None], padding=1),
        lambda x, w: up(x, w[:4], w[0, :, 0, 0], 2, 1, 1),
        lambda x, w: up(x, w[:4], None, (1, 3), (1, 0), (0, 2), 2, (2, 1)),
    ]
    x, w = randn(2, 4, 9, 8), randn(6, 4, 3, 2)
    for core in False, True:
        same(forms, x, w, core=core, cpus=ALL_CPUS)
    batch = {"dynamic_shapes": ((dynamic(0)["dynamic_shapes"][0][0], None),)}
    same(forms[:2], x, w, calls=[(randn(3, 4, 9, 8), w)], host="sym_size", **batch)


def check_volumes():
    forms = [
        nn.Sequential(nn.Conv3d(4, 6, 3, 1, 1), nn.BatchNorm3d(6), nn.ReLU()),
        nn.Conv3d(4, 6, (1, 3, 3), (2, 1, 2)),
        nn.Conv3d(4, 6, (3, 1, 1), (2, 1, 1), (1, 0, 0)),
        nn.Conv3d(4, 4, 3, 2, 1, groups=4),
        nn.Conv3d(4, 6, (2, 3, 1), 3, 2, 2, 2, bias=False),
        nn.ConvTranspose3d(4, 2, 3, 2, 1, 1),
        nn.ConvTranspose3d(4, 2, (3, 1, 1), (2, 1, 1)),
        nn.MaxPool3d(3, 2, 1),
        nn.MaxPool3d((1, 2, 2), ceil_mode=True),
        nn.AvgPool3d(3, 2, 1),
        nn.AvgPool3d(3, 2, 1, True, False),
        nn.AdaptiveAvgPool3d((2, 7, 4)),
    ]
    x = randn(2, 4, 6, 7, 8)
    same(forms, x, calls=[(randn(3, 4, 6, 7, 8),)], **dynamic(0))
    same([forms[3], forms[7]], x[0])
    moves = "sym_size add sub mul floordiv view slice permute"
    calls = [(randn(2, 4, 9, 5, 6),)]
    same(forms[:4], x, calls=calls, host=moves, **dynamic(2, 3, 4))


def check_several_dynamic_sizes():
    forms = [
        nn.Sequential(nn.Conv2d(4, 6, 3), nn.AdaptiveAvgPool2d(1), nn.Conv2d(6, 2, 1)),
        nn.GroupNorm(2, 4),
        nn.InstanceNorm2d(4, affine=True),
        torch.mean,
        lambda x: x.mean(3),
        lambda x: x.mean((0, 1, 2), True),
        lambda x: x.flatten().sin(),
        lambda x: x.mean(1).unsqueeze(3).sin(),
        lambda x: x[:, :1].squeeze(1).sin(),
    ]
    same(forms, randn(2, 4, 6, 7), calls=[(randn(1, 4, 9, 5),)], **dynamic(0, 2, 3))
    w, calls = randn(4, 4, 3), [(randn(3, 4, 5),)]
    forms = [nn.ConvTranspose1d(4, 2, 4, 2), lambda x: x + F.conv1d(x, w, padding=1)]
    same(forms, randn(2, 4, 9), calls=calls, cpus=ALL_CPUS, **dynamic(0, 2))
    half = nn.Conv1d(4, 4, 3).half()
    same([half], randn(2, 4, 9).half(), atol=2e-3, rtol=2e-3, **dynamic(0, 2))


def check_pools_that_round_up():
    forms = [
        nn.MaxPool2d(3, 2, ceil_mode=True),
        nn.MaxPool2d((2, 5), (2, 3), (0, 2), ceil_mode=True),
        nn.MaxPool2d(3, 2, 1, 2, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1, True),
        nn.AvgPool2d(3, 2, 1, True, False),
    ]
    calls = [(randn(1, 4, 7 + i, 12 - i),) for i in range(4)]
    same(forms, randn(1, 4, 12, 13), calls=calls, cpus=ALL_CPUS, **dynamic(2, 3))


def check_large_depthwise_kernels():
    def layer(*window):
        return nn.Conv2d(8, 8, *window, groups=8)

    padded = [nn.Sequential(layer(7, 1, 3), nn.ReLU()), layer((6, 13), 2, (6, 12), 2)]
    x = randn(2, 8, 15, 33)
    same([*padded, layer(9, (2, 3)), layer((1, 31))], x, cpus=ALL_CPUS)
    same(padded, x, calls=[(randn(2, 8, 4, 5),)], **dynamic(2, 3))
    same([layer(7, 1, 3).half()], x.half(), atol=2e-3, rtol=2e-3)


def check_transposed_depthwise_kernels():
    def layer(*window, **options):
        return nn.ConvTranspose2d(8, 8, *window, groups=8, **options)

    forms = [
        nn.Sequential(layer(4, 2, 1), nn.ReLU()),
        layer((8, 3), (4, 1), (2, 0), (3, 0)),
        layer(3, 2, 1, 1, dilation=2, bias=False),
        layer(2, 3),
        nn.ConvTranspose2d(8, 16, 4, 2, groups=8),
    ]
    x = randn(2, 8, 5, 6)
    same(forms, x, cpus=ALL_CPUS)
    for dims in [0], [2], [2, 3]:
        calls = [(randn([n + (i in dims) for i, n in enumerate(x.shape)]),)]
        same(forms[:2], x, calls=calls, **dynamic(*dims))
    line = nn.ConvTranspose1d(8, 8, 12, 2, groups=8)
    same([line], randn(1, 8, 9), calls=[(randn(1, 8, 14),)], **dynamic(2))
    same([layer(4, 2, 1).half()], x.half(), atol=2e-3, rtol=2e-3)


def check_distances():
    table = randn(40, 6)
    forms = [lambda x: torch.cdist(x, table), lambda x: torch.cdist(table, x + 1)]
    for core in False, True:
        same(forms, randn(2, 5, 6), core=core)
    same(forms[:1], randn(5, 6), calls=[(randn(9, 6),)], **dynamic(0))


def check_functions():
    edges = torch.tensor([0, inf, -inf, 1e-30, -1e-8, 1e30, -1e30, 3e38, -1, -80, 89])
    x = torch.cat([edges, torch.linspace(-25, 25, 2001), randn(1000)])
    forms = [torch.erf, F.softplus, nn.Softplus(2.5), F.logsigmoid]
    forms += [lambda x: x.clamp(min=-1).log1p(), lambda x: F.mish(x.clamp(min=-1e38))]
    same(forms, x, atol=1e-37, cpus=ALL_CPUS)
    same([torch.log2, torch.log10], x.abs(), atol=1e-6, cpus=ALL_CPUS)
    same([torch.erf], x, atol=0, rtol=1e-6)
    rows = torch.cat([randn(5, 300) * 30, randn(1, 300) + 1e6])
    rows[0, 1:], rows[1, :7] = -inf, torch.tensor([-inf, -3e38, 1e30, 0, 0, 0, 0])
    forms = [lambda x: x.log_softmax(1), lambda x: x[1:].log_softmax(0)]
    same(forms, rows, atol=1e-6, cpus=ALL_CPUS)
    forms = [
        torch.erf,
        torch.log1p,
        torch.log10,
        F.softplus,
        F.mish,
        lambda x: x.log_softmax(0),
    ]
    tests = [lambda x, f=f: f(x).isnan() for f in forms]
    x = torch.tensor([nan, -2, 0, -inf, inf] * 4)
    same(tests, x, host="isnan log10 log_softmax", cpus=ALL_CPUS)


def check_overlapping_windows():
    def folded(size, kernel, **options):
        def form(x):
            rows = kernel[0] * kernel[1]
            count = F.unfold(torch.zeros(1, *size), kernel, **options).shape[1]
            return F.fold(x[:, : 2 * rows, :count], size, kernel, **options)

        return form

    forms = [
        folded((1, 70), (1, 16), stride=(1, 4)),
        folded((7, 9), (3, 2), stride=(2, 3), padding=(1, 2), dilation=(2, 3)),
        folded((6, 5), (3, 3), padding=1),
    ]
    x = randn(2, 32, 30)
    x[0, 1, 2], x[1, 5, 0] = inf, nan
    same(forms, x, cpus=ALL_CPUS)
    same(forms, x, flags=())


def check_windows_of_videos():
    def windows(order, batch):
        shape = batch, 2, 2, 1, 3, 2, 2, -1
        return lambda x: x.view(shape).permute(order).reshape(6, -1).relu()

    def written(x):
        y = x.relu()
        y[:, 1:, 1:3] += x[:, 1:, :2]
        return y

    def masked(x):
        mask = x.new_zeros(4, 3)
        mask[:0], mask[1], mask[:, -1] = 5, 1, 2
        return x * (mask + torch.full_like(x[0, ..., 0], 3))[..., None]

    orders = (
        (0, 1, 3, 5, 2, 4, 6, 7),
        (7, 0, 1, 2, 4, 5, 6, 3),
        (3, 6, 7, 5, 0, 4, 1, 2),
    )
    forms = [windows(order, batch) for order in orders for batch in (1, 2)]
    same([*forms, written, masked], randn(2, 4, 3, 8))


def check_idle_masks():
    def attend(least):
        def form(x):
            mask = (torch.arange(x.shape[2]) + 0)[None, None, :, None] >= least
            mask = mask.expand(-1, -1, -1, x.shape[2])
            return F.scaled_dot_product_attention(x, x, x, mask)

        return form

    x, options = randn(1, 2, 5, 4), {"calls": [(randn(1, 2, 9, 4),)], **dynamic(2)}
    same([attend(0)], x, **options)
    host = "add arange expand ge slice sym_size unsqueeze where"
    same([attend(1)], x, host=host, **options)


def check_constant_masks():
    """What is not chosen does not show, even if it is a NaN."""
    causal, channels = torch.ones(6, 6).triu(1).bool(), randn(5, 1, 1) > 0
    x = randn(2, 5, 6, 6)
    x[0, :, 0, 3], x[1, :, 2, 1] = nan, inf
    forms = [
        lambda x: x.masked_fill(causal, -inf),
        lambda x: torch.where(causal, x, 2),
        lambda x: torch.where(channels, x, x.mT),
    ]
    same(forms, x, calls=[(x[:1],)], atol=0, rtol=0, cpus=ALL_CPUS, **dynamic(0))
    same(forms, x.half(), atol=0, rtol=0, core=True)


def check_resizing_with_antialiasing():
    forms = [
        lambda x: F.interpolate(x, (7, 7), mode="bilinear", antialias=True),
        lambda x: F.interpolate(x, (30, 4), None, "bilinear", True, antialias=True),
    ]
    calls = [(randn(1, 3, 23, 9),)]
    same(forms, randn(1, 3, 16, 20), calls=calls, flags=(), **dynamic(2, 3))


run_checks(globals())
