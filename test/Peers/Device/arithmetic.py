# REQUIRES: sme
# RUN: rm -rf %t && %python %s %t
"""Numbers that depend on the CPU, or on how a kernel is written, are PyTorch's."""

import copy

import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401  (defines q and dq)
from device_checks import (
    ALL_CPUS,
    FOLDER,
    XNNPACK,
    compare,
    errors,
    run_checks,
    write,
)
from eager import Model
from part import report
from torch import nn, rand, randn, tensor
from torch.utils._pytree import tree_leaves
from torchao import quantization as ao

F = nn.functional
# The distance between neighbours, as a share of the larger.
STEPS = {torch.float16: 2**-10, torch.bfloat16: 2**-7}


def in_f64(model):
    return copy.deepcopy(model).double()


def rounded_once(model):
    """PyTorch's numbers in f64, rounded to the dtype of the input."""
    wide = in_f64(model)
    return Model(lambda x: [y.to(x.dtype) for y in tree_leaves(wide(x.double()))])


def long_sums(dtype):
    def function(self, x):
        image = x.view(1, 1024, 4, 4)
        return (
            x @ x.T,
            x[None] @ x.T[None],
            x[None] @ self.matrix.T[None],
            F.linear(x, self.matrix, self.bias).relu(),
            F.conv2d(image, self.filter, self.bias),
            F.conv2d(x.view(1, 4, 64, 64), self.wide, groups=4),
            F.conv_transpose2d(image, self.filter.transpose(0, 1)),
            F.avg_pool2d(x.view(1, 4, 64, 64) * 200, 64),
            x.softmax(1),
            x.sum(1),
            x.mean(),
        )

    shapes = {"matrix": (4, 4096), "filter": (4, 1024, 2, 2), "wide": (4, 1, 61, 61)}
    weights = {name: rand(shape) for name, shape in shapes.items()}
    return Model(function, bias=rand(4), **weights).to(dtype), (
        rand(4, 4096).to(dtype),
    )


def check_long_sums_of_halves():
    for dtype, flags in (torch.float16, [XNNPACK]), *((x, []) for x in STEPS):
        model, x = long_sums(dtype)
        compare(rounded_once(model), write(model, x, *flags), x, STEPS[dtype], ALL_CPUS)


def check_the_option_for_f16_sums():
    model, x = long_sums(torch.float16)
    exact = write(model, x, XNNPACK, name="exact")
    fast = write(model, x, f"{XNNPACK}=f16-sums")
    assert errors(model, fast, x, "cortex-a76")[0] > 8 * STEPS[torch.float16]
    assert errors(model, exact, x, "cortex-a76")[0] <= STEPS[torch.float16]
    # Short sums are near enough on each CPU, even one with no such kernels.
    model = nn.Sequential(
        nn.Conv2d(4, 8, 3), nn.Conv2d(8, 8, 3, groups=8), nn.Linear(4, 4), nn.Softmax(1)
    ).half()
    x = (randn(1, 4, 8, 8).half(),)
    compare(model, write(model, x, f"{XNNPACK}=f16-sums"), x, 0.01, ALL_CPUS)


def check_halves_with_integer_weights():
    for bits, blocks in (torch.int4, ao.PerGroup(32)), (torch.int8, ao.PerAxis(0)):
        model, x = nn.Sequential(nn.Linear(64, 20)).half(), (randn(5, 64).half(),)
        ao.quantize_(model, ao.Int8DynamicActivationIntxWeightConfig(bits, blocks))
        for flag in XNNPACK, f"{XNNPACK}=f16-sums":
            compare(model, write(model, x, flag), x, 0.02, ALL_CPUS)


def check_negative_floats_to_uint8():
    def function(x):
        cast = [x.to(wide).to(torch.uint8) for wide in (*STEPS, torch.float64)]
        copied = torch.zeros(4, dtype=torch.uint8).copy_(x)
        sums = x.sum(0, dtype=torch.uint8), x.cumsum(0, dtype=torch.uint8)
        return x.to(torch.uint8), cast, copied, sums

    x = (tensor([-1.5, -3.0, 2.5, 200]),)
    assert function(*x)[0].tolist() == [255, 253, 2, 200]
    compare(Model(function), write(Model(function), x), x, 0, ALL_CPUS)


def check_shifts_by_any_amount():
    def function(a, b):
        width = 8 * a.element_size()
        by_number = [(a << n, a >> n) for n in (1, width - 1, width, width + 8)]
        reversed_ = torch.bitwise_left_shift(3, b), torch.bitwise_right_shift(99, b)
        return a << b, a >> b, torch.bitwise_left_shift(a, b), by_number, reversed_

    amounts = tensor([0, 1, 7, 8, 15, 16, 31, 32, 40, 63, 64, 100, -1, -64])
    for dtype in torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64:
        x = tensor([[7], [-7], [127]]).to(dtype), amounts.to(dtype)
        path = write(Model(function), x)
        compare(Model(function), path, x, 0, ["host", "cortex-a76"])


def check_norms_far_from_zero():
    def function(self, x):
        return (
            F.layer_norm(x.view(-1, 32), [32], self.weight, self.bias),
            F.layer_norm(x, [1024]),
            F.group_norm(x.view(2, 32, -1), 2, self.weight, self.bias),
            F.batch_norm(x.view(2, 32, -1), None, None, self.weight, training=True),
            F.instance_norm(x.view(2, 2, -1)),
            torch.native_layer_norm(x, [1024], None, None, 1e-5),
        )

    model = Model(function, weight=randn(32), bias=randn(32))
    for x, share in (randn(4, 1024) * 0.1 + 100, 1e-4), (randn(4, 1024) + 3000, 3e-4):
        path = write(model, (x,))
        compare(rounded_once(model), path, (x,), share, ["host", "cortex-a53"])
    x = (randn(4, 1024, dtype=torch.float64) + 1e6,)
    compare(in_f64(model), write(in_f64(model), x), x, 1e-8)
    flat = torch.full((2, 96), 21.3)
    norm = Model(lambda x: F.layer_norm(x, [96], eps=1e-12) + 1)
    compare(Model(torch.ones_like), write(norm, (flat,)), (flat,), 0)


def check_scales_chosen_at_run_time():
    """XNNPACK stands in only for 8 bits, by the row, over the tensor's own range."""
    affine, decomposed = torch.ops.torchao, torch.ops.quantized_decomposed

    def layer(block=(1, 64), low=-8, high=7, measured=lambda x: x, view=lambda x: x):
        def function(self, x):
            form = torch.int8, low, high
            chosen = affine.choose_qparams_affine(
                measured(x), "ASYMMETRIC", block, *form, 1e-7, torch.float32, torch.int8
            )
            steps = affine.quantize_affine(x, block, *chosen, *form)
            x = affine.dequantize_affine(steps, block, *chosen, *form)
            weight = decomposed.dequantize_per_channel(
                self.weight, self.scales, None, 0, -127, 127, torch.int8
            )
            return F.linear(view(x), weight)

        weight = torch.randint(-127, 127, (24, 64), dtype=torch.int8)
        return Model(function, weight=weight, scales=torch.full((24,), 0.01))

    full = {"low": -128, "high": 127}
    x = (randn(64, 64) * torch.logspace(-2, 0, 64),)
    for model, is_taken in [
        (layer(**full), True),
        (layer(), False),
        (layer(low=-64, high=63), False),
        (layer((1, 32), **full), False),
        (layer((64, 1), **full), False),
        (layer(measured=lambda x: x * 0.25, **full), False),
        (layer(view=lambda x: x.T, **full), False),
    ]:
        compare(model, write(model, x, XNNPACK), x, 0.01 if is_taken else 1e-3)
        host = {op["op"] for op in report(FOLDER / "model.pt2", XNNPACK)["host"]}
        assert bool(host) != is_taken and "aten.linear.default" not in host, host


if __name__ == "__main__":
    run_checks(globals())
