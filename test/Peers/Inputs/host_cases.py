"""Calls that PyTorch's op samples lack, and on which kernels differ from PyTorch."""

import itertools

import torch
import torch.ao.quantization.fx._decomposed  # defines the q and dq ops
from extra_cases import each
from op_cases import make_case

aten, quantized = torch.ops.aten, torch.ops.quantized_decomposed
rand = torch.randn


def division():
    small = torch.tensor([[7], [-7], [0], [6]]), torch.tensor([2, -2, 3, -7])
    large = torch.tensor([[2**60 + 1], [-(2**60) - 1]]), torch.tensor([3, -10])
    tenths = torch.arange(-20.0, 20).reshape(-1, 1) / 10, torch.tensor([0.1, -0.3, 0])
    for a, b in [small, large, tenths, [x.double() for x in tenths]]:
        yield from each("remainder.Tensor fmod.Tensor floor_divide", a, b)
        for mode in ("floor", "trunc"):
            yield from each("div.Tensor_mode", a, b, rounding_mode=mode)
            yield from each("div.Scalar_mode", a, -3, rounding_mode=mode)
        yield from each("remainder.Scalar fmod.Scalar floor_divide.Scalar", a, -3)
    yield from each("remainder.Scalar_Tensor", -5, small[1])
    for dtype in (torch.int8, torch.int64):
        bases = torch.tensor([[-3], [-1], [1], [2], [7]], dtype=dtype)
        yield from each("pow.Tensor_Tensor", bases, torch.tensor([-3, 0, 5, 41]))
        yield from each("pow.Tensor_Scalar", bases, 41)


def numbers():
    x, n = rand(2, 3), torch.tensor([[0, 44, 200]], dtype=torch.uint8)
    arithmetic = "add.Scalar sub.Scalar mul.Scalar div.Scalar rsub.Scalar"
    comparisons = "eq.Scalar ne.Scalar lt.Scalar le.Scalar gt.Scalar ge.Scalar"
    for tensor, number in itertools.product((x, n, x.half()), (300, -1, 0.5)):
        yield from each(f"{arithmetic} {comparisons}", tensor, number)
    yield from each(comparisons, torch.tensor([0.1, 0.3]).half(), 0.1)
    yield from each("mul.Tensor div.Tensor", (x / 100).half(), 1e5)
    yield from each("eq.Tensor", torch.tensor([0.1]), torch.tensor([0.1], dtype=float))
    yield from each("add.Scalar mul.Scalar", x > 0, True)
    yield from each("clamp", n.to(torch.int8), 2, 300)
    for a, b in itertools.permutations([x, rand(1, 1), rand(3), rand(2, 1)], 2):
        yield from each("add.Tensor sub.Tensor", a, b, alpha=2)
    yield from each("add.Tensor sub.Tensor", n, n.T, alpha=-1)
    for name in ("and", "or", "xor"):
        yield from each(f"bitwise_{name}.Scalar", n, 6)
        yield from each(f"bitwise_{name}.Scalar", x > 0, True)
        yield from each(f"bitwise_{name}.Scalar_Tensor", 6, n)
    for short, long in [("__lshift__", "left"), ("__rshift__", "right")]:
        shifts = torch.tensor([0, 3, 7], dtype=torch.uint8)
        yield from each(f"{short}.Scalar bitwise_{long}_shift.Tensor_Scalar", n, 2)
        yield from each(f"{short}.Tensor", n, shifts)
        yield from each(f"bitwise_{long}_shift.Scalar_Tensor", 100, shifts)
    yield from each("copysign.Scalar", x, -0.0)


def order():
    ties = torch.randint(4, (3, 40)).float()
    ties[ties == 3] = torch.nan
    for x, descending in itertools.product((ties, ties > 0), (False, True)):
        yield from each("argsort.stable", x, stable=True, descending=descending)
        yield from each("sort.stable", x, stable=True, descending=descending)
    yield from each("cummax cummin", ties[:, :9], 1)
    index = torch.randint(3, (3, 9))
    for how, keeps in itertools.product(
        ["sum", "mean", "prod", "amax", "amin"], (0, 1)
    ):
        arguments = rand(4, 4), 1, index, ties, how
        yield from each("scatter_reduce.two", *arguments, include_self=bool(keeps))
    for correction in 2, 3, 4:
        yield from each("var.correction", rand(2, 3), [1], correction=correction)
    long = torch.ones(2, 3000, dtype=torch.float16)
    yield from each("sum.dim_IntList mean.dim", long, [1])
    yield from each("cumsum", long, 1)


def movement():
    x, nothing = rand(2, 3, 4, 5), rand(2, 0)
    yield from each("constant_pad_nd", x, [-1, 2, 3, -4], 1.5)
    yield from each("constant_pad_nd", nothing, [1, 2], 1.5)
    yield from each("reflection_pad2d replication_pad2d", x, [-1, 3, 2, -1])
    yield from each("mm", nothing, nothing.T)
    yield from each("bmm", nothing[None], nothing.T[None])
    yield from each("addmm", rand(2), nothing, nothing.T, beta=2)
    yield from each("cat", [nothing, rand(0), rand(2, 2).half(), rand(2, 1)], 1)
    yield from each("copy", x, torch.arange(5))
    yield from each("alias", x)
    yield from each("fill.Scalar", x, 2)
    yield from each("squeeze.dims", x[:1], [0, 1])
    yield from each("repeat_interleave.Tensor", torch.tensor([2, 0, 3]), output_size=5)
    yield from each("_native_batch_norm_legit.no_stats", x, None, None, True, 0.1, 0.1)
    statistics = rand(3), None, rand(3), rand(3).abs()
    yield from each("_native_batch_norm_legit_no_training", x, *statistics, 0.1, 0.1)


def windows():
    x = rand(2, 4, 7, 6)
    for dims, groups, transposed in itertools.product((1, 2, 3), (1, 2), (False, True)):
        given = rand(2, 4, *[7, 6, 5][:dims])
        weight = rand(4, 4 // groups, *[3, 2, 2][:dims])
        window = (
            [2] * dims,
            [1] * dims,
            [1] * dims,
            transposed,
            [int(transposed)] * dims,
        )
        yield from each("convolution", given, weight, rand(4), *window, groups)
    yield from each("upsample_nearest2d.vec", x, [9, 4], None)
    yield from resized_by(2.0, 1.5)


def resized_by(*factors):
    x = rand(2, 4, 7, 6)
    yield from each("upsample_nearest2d.vec", x, None, list(factors))
    yield from each("upsample_bilinear2d.vec", x, None, False, list(factors))


def quantization():
    grid = -128, 127, torch.int8
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        # These steps leave no value halfway between two.
        x = (torch.randint(-99, 99, (3, 4)) / 4).to(dtype)
        steps = torch.randint(-99, 99, (3, 4), dtype=torch.int8)
        scales, zeros = torch.tensor([0.75, 0.25, 1.25]), torch.tensor([1, -3, 0]).int()
        for op, *parameters in [
            ("per_tensor.default", 0.75, 3),
            ("per_tensor.tensor", scales[:1], zeros[:1]),
            ("per_channel.default", scales, zeros, 0),
        ]:
            yield make_case(overload(f"quantize_{op}"), x, *parameters, *grid)
            arguments = steps, *parameters, *grid
            yield make_case(overload(f"dequantize_{op}"), *arguments, out_dtype=dtype)
        rows = scales[:, None], zeros[:, None]
        yield make_case(quantized.quantize_per_token.default, x, *rows, *grid)
        dequantize = quantized.dequantize_per_token.default
        yield make_case(dequantize, steps, *rows, *grid, dtype)
        groups = [row.repeat(1, 2) for row in rows] + [*grid, 2]
        yield make_case(quantized.quantize_per_channel_group.default, x, *groups)
        dequantize = quantized.dequantize_per_channel_group.default
        yield make_case(dequantize, steps, *groups, dtype)
    x = rand(2, 3, 8)
    yield make_case(quantized.choose_qparams.tensor, x, -128, 127, 1e-7, torch.int8)
    yield make_case(quantized.choose_qparams_per_token_asymmetric.default, x, grid[2])


def overload(name):
    packet, _, name = name.partition(".")
    return getattr(getattr(quantized, packet), name)


def host_cases():
    for family in (division, numbers, order, movement, windows, quantization):
        yield from family()
