"""Programs of one `dq, op, q` bracket, with integers going in and coming out."""

import math
import random
from dataclasses import dataclass

import torch
import torch.ao.quantization.fx._decomposed  # defines the q and dq ops
from program import Program

aten = torch.ops.aten
quantized = torch.ops.quantized_decomposed


@dataclass(frozen=True)
class Mode:
    inputs: torch.dtype = torch.int8
    outputs: torch.dtype = torch.int8
    magnitude: float = 1  # of the inputs
    zoom: float = 1  # above one, the output saturates
    target: str = ""
    has_norms: bool = False  # and nothing else


def grid(dtype, low, high):
    """The scale, zero point, bounds and dtype that cover a range and zero."""
    info = torch.iinfo(dtype)
    low, high = min(low, 0), max(high, 0)
    if dtype == torch.int16:
        scale = max(-low, high) / info.max or 1
        return float(torch.tensor(scale)), 0, -info.max, info.max, dtype
    scale = float(torch.tensor((high - low) / 255 or 1))
    return scale, round(info.min - low / scale), info.min, info.max, dtype


class Bracket(Program):
    def __init__(self, prefix, mode):
        super().__init__(prefix)
        self.mode, self.last_grid = mode, None

    def op(self, op, *args, **kwargs):
        return self.call(op, *args, **kwargs)[0]

    def x(self, *shape, low=-4.0, high=4.0, same=False, is_constant=False):
        """An activation, with both ends of its range if there is room."""
        size = self.mode.magnitude * (1 if abs(high) <= 1 else random.uniform(0.3, 1))
        low *= size * random.uniform(0.5, 1)
        spec = self.last_grid if same else grid(self.mode.inputs, low, high * size)
        if self.mode.zoom > 1000:
            # Keeps sums exact in f32, whose errors would be many such steps.
            spec = (2.0 ** round(math.log2(spec[0])), *spec[1:])
        self.last_grid = spec
        steps = torch.randint(spec[2], spec[3] + 1, shape).to(spec[4])
        if steps.numel() > 3:
            steps.view(-1)[:3] = torch.tensor([spec[2], spec[3], spec[1]])
        source = self.literal(steps) if is_constant else self.input(steps)
        return self.op(quantized.dequantize_per_tensor.default, source, *spec)

    def weight(self, *shape, axis=0, is_folded=True, spread=10):
        """Per channel, unless `axis` is None."""
        real = torch.randn(shape) / math.sqrt(math.prod(shape[1:]))
        if axis is None:
            kind, spec = (
                "tensor",
                grid(torch.int8, real.min().item(), real.max().item()),
            )
        else:
            real *= (spread ** -torch.rand(shape[axis])).view(
                [-1 if i == axis else 1 for i in range(len(shape))]
            )
            scales = real.movedim(axis, 0).flatten(1).abs().amax(1) / 127
            zeros = torch.zeros(shape[axis], dtype=torch.int64)
            kind, spec = "channel", (scales, zeros, axis, -127, 127, torch.int8)
        to_steps = getattr(quantized, f"quantize_per_{kind}").default
        operands = [self.literal(x) if torch.is_tensor(x) else x for x in spec]
        steps = (
            self.literal(to_steps(real, *spec))
            if is_folded
            else self.op(to_steps, self.literal(real), *operands)
        )
        to_real = getattr(quantized, f"dequantize_per_{kind}").default
        return self.op(to_real, steps, *operands)

    def bias(self, *shape, size=1.0):
        return self.literal(torch.randn(shape) * size * self.mode.magnitude)

    def int32_bias(self, count):
        steps = self.literal(torch.randint(-9999, 9999, (count,), dtype=torch.int32))
        spec = (1e-4 * self.mode.magnitude, 0, -(2**31), 2**31 - 1, torch.int32)
        return self.op(quantized.dequantize_per_tensor.default, steps, *spec)

    def mask(self, *shape):
        return self.input(torch.rand(shape) < 0.5)

    def indices(self, size, *shape):
        return self.input(torch.randint(size, shape, dtype=torch.int32))

    def give(self, value, same=False):
        if value.tensor.is_floating_point():
            real = value.tensor.nan_to_num(0, 0, 0).clamp(-1e30, 1e30) / self.mode.zoom
            spec = grid(self.mode.outputs, real.min().item(), real.max().item())
            spec = self.last_grid if same or spec[0] < 1e-35 else spec
            value = self.op(quantized.quantize_per_tensor.default, value, *spec)
        self.outputs.append(value)


def unary(op, *args, **ranges):
    return lambda b: b.op(op, b.x(8, 64, **ranges), *args)


def binary(op, *args, **kwargs):
    return lambda b: b.op(op, b.x(3, 1, 20), b.x(7, 20), *args, **kwargs)


def image(op, *args, **kwargs):
    return lambda b: b.op(op, b.x(2, 3, 9, 12), *args, **kwargs)


def function_cases():
    anywhere = (
        "abs asinh atan ceil cos cosh erf exp expm1 floor gelu hardsigmoid hardswish "
        "mish neg reciprocal relu relu6 round selu sigmoid sign silu sin sinh square "
        "tan tanh trunc celu elu leaky_relu softplus hardtanh acosh"
    )
    for name in anywhere.split():
        yield unary(getattr(aten, name).default)
    for name in ("acos", "asin", "atanh", "erfinv", "log1p"):
        yield unary(getattr(aten, name).default, low=-1, high=1)
    for name in ("log", "log10", "log2", "rsqrt", "sqrt"):
        yield unary(getattr(aten, name).default, low=0)
    yield lambda b: b.op(aten.gelu.default, b.x(), approximate="tanh")
    yield unary(aten.elu.default, 0.7, 1.5, 2.0)
    yield unary(aten.leaky_relu.default, -0.3)
    yield unary(aten.softplus.default, 2.0, 3.0)
    yield unary(aten.pow.Tensor_Scalar, 3)
    yield unary(aten.pow.Tensor_Scalar, 0.5, low=0)
    yield unary(aten.div.Scalar, -3.0)
    yield unary(aten.remainder.Scalar, 0.7)
    yield unary(aten.fmod.Scalar, -0.7)
    yield lambda b: b.op(aten.div.Scalar_mode, b.x(99), 0.3, rounding_mode="floor")


def pair_cases():
    """Tables of two tensors, which take only 8 bits."""
    for op in (aten.div.Tensor, aten.remainder.Tensor, aten.fmod.Tensor):
        yield binary(op)
    yield binary(aten.floor_divide.default)
    yield binary(aten.div.Tensor_mode, rounding_mode="floor")
    yield binary(aten.div.Tensor_mode, rounding_mode="trunc")
    yield lambda b: b.op(aten.pow.Tensor_Tensor, b.x(5, 9, low=0), b.x(9, low=0))


def arithmetic_cases():
    for name in ("add", "sub", "rsub", "mul", "eq", "ne", "lt", "le", "gt", "ge"):
        yield binary(getattr(aten, name).Tensor)
        for number in (0, 1.25, -0.4):
            yield unary(getattr(aten, name).Scalar, number)
    yield binary(aten.add.Tensor, alpha=-2.5)
    yield binary(aten.sub.Tensor, alpha=0)
    yield binary(aten.maximum.default)
    yield binary(aten.minimum.default)
    yield lambda b: b.op(aten.eq.Tensor, b.x(4, 300), b.x(300, same=True))
    yield lambda b: b.op(aten.add.Tensor, b.x(99, low=-1e-4, high=1e-4), b.x(99))
    yield lambda b: b.op(aten.add.Tensor, b.x(4, 9), b.x(9, is_constant=True))
    yield lambda b: b.op(aten.mul.Tensor, b.x(1, is_constant=True), b.x(4, 9))
    yield lambda b: b.op(aten.mul.Tensor, x := b.x(99), x)
    yield lambda b: b.op(aten.mul.Tensor, b.x(99), b.mask(99))
    yield lambda b: b.op(aten.add.Tensor, b.x(), b.x())
    yield lambda b: b.op(aten.relu.default, binary(aten.add.Tensor)(b))
    yield lambda b: b.op(aten.hardtanh.default, unary(aten.relu.default)(b), -1, 2)
    yield unary(aten.clamp.default, None, 0.5)
    yield unary(aten.clamp.default, 1.0, -1.0)
    yield lambda b: b.op(aten.clamp.Tensor, b.x(9, 9), b.x(9), b.x(9, 1))
    yield lambda b: b.op(aten.where.self, b.mask(5, 9), b.x(9), b.x(5, 1))
    yield lambda b: b.op(aten.where.ScalarSelf, b.mask(9), 0.5, b.x(9))
    yield lambda b: b.op(aten.where.ScalarOther, b.mask(9), b.x(9), 0.5)
    yield lambda b: b.op(aten.where.Scalar, b.mask(9), -1.0, 0.5)
    yield lambda b: b.op(aten.masked_fill.Scalar, b.x(5, 9), b.mask(9), -math.inf)
    yield lambda b: b.op(aten.masked_fill.Tensor, b.x(5, 9), b.mask(9), b.x())
    for op in (
        aten.sum.dim_IntList,
        aten.mean.dim,
        aten.amax.default,
        aten.amin.default,
    ):
        yield image(op, [-1, 1], True)
        yield image(op, [2])
    yield image(aten.sum.default)
    yield image(aten.mean.default)
    yield image(aten.cumsum.default, -2)
    yield lambda b: b.op(
        aten._to_copy.default, image(aten.argmax.default, 1)(b), dtype=torch.int32
    )


def convolution(shape, weight, *args, op=aten.conv2d.default, bias=None, **options):
    def build(b):
        x, w = b.x(*shape), b.weight(*weight, **options)
        return b.op(op, x, w, b.bias(bias or weight[0]), *args)

    return build


def decomposed_linear(b):
    x = b.op(aten.view.default, b.x(2, 3, 16), [6, 16])
    weight = b.op(aten.permute.default, b.weight(5, 16), [1, 0])
    return b.op(
        aten.view.default, b.op(aten.addmm.default, b.bias(5), x, weight), [2, 3, 5]
    )


def linear_with_late_bias(b):
    x = b.op(aten.permute.default, b.x(3, 2, 16), [1, 0, 2])
    x = b.op(aten.view.default, b.op(aten.clone.default, x), [6, 16])
    product = b.op(aten.mm.default, x, b.op(aten.t.default, b.weight(5, 16)))
    return b.op(aten.add.Tensor, b.op(aten.view.default, product, [2, 3, 5]), b.bias(5))


def linear_cases():
    shape, transposed = (2, 4, 9, 8), aten.conv_transpose2d.input
    yield convolution(shape, (6, 4, 3, 3), [1, 1], [1, 1])
    yield convolution(shape, (6, 4, 3, 2), [2, 3], [0, 1], [2, 1], axis=None)
    yield convolution(shape, (6, 4, 1, 1), [2, 2], is_folded=False)
    yield convolution(shape, (6, 2, 3, 3), [1, 1], [1, 1], [1, 1], 2)
    yield convolution(shape, (8, 1, 3, 3), [2, 2], [1, 1], [1, 1], 4)
    yield convolution(shape, (6, 4, 3, 3), spread=1e9)
    yield convolution(shape[1:], (1, 4, 2, 2), [1, 1], "same", op=aten.conv2d.padding)
    yield convolution((2, 4, 11), (6, 4, 3), [2], [1], op=aten.conv1d.default)
    yield convolution((2, 4, 11), (4, 1, 3), [1], [2], [2], 4, op=aten.conv1d.default)
    yield convolution((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), op=aten.conv3d.default)
    yield convolution(
        shape, (4, 3, 3, 3), [2, 2], [1, 1], [1, 0], op=transposed, bias=3, axis=1
    )
    yield convolution(
        shape, (4, 3, 2, 2), [1, 1], [0, 1], [0, 0], 2, op=transposed, bias=6, axis=None
    )
    grouped = ([2, 2], [1, 1], [0, 0])
    yield convolution(shape, (4, 1, 4, 4), *grouped, 4, op=transposed)
    yield convolution(shape, (4, 3, 3, 3), *grouped, 2, op=transposed, bias=6, axis=1)
    yield convolution(
        (1, 4, 7), (4, 3, 4), [3], op=aten.conv_transpose1d.default, bias=3, axis=1
    )
    yield lambda b: b.op(
        aten.convolution.default,
        *(b.x(*shape), b.weight(5, 4, 3, 3), b.int32_bias(5)),
        *([1, 1], [2, 0], [1, 1], False, [0, 0], 1),
    )
    yield lambda b: b.op(
        aten.hardtanh.default, convolution(shape, (6, 4, 3, 3))(b), 0, 1
    )
    yield lambda b: b.op(aten.linear.default, b.x(2, 3, 40), b.weight(7, 40), b.bias(7))
    yield lambda b: b.op(aten.linear.default, b.x(40), b.weight(7, 40, axis=None))
    yield decomposed_linear
    yield linear_with_late_bias
    yield lambda b: b.op(aten.mm.default, b.x(4, 30), b.weight(30, 6, axis=1))
    yield lambda b: b.op(aten.mm.default, b.x(4, 30), b.x(30, 6))
    yield lambda b: b.op(aten.bmm.default, b.x(2, 4, 30), b.x(2, 30, 6))
    yield lambda b: b.op(aten.matmul.default, b.x(2, 1, 4, 9), b.x(3, 9, 6))


def scaled_product_cases():
    """These add to a product, which must then fit 32 bits."""
    yield lambda b: b.op(
        aten.addmm.default, b.bias(4, 6), b.x(4, 9), b.x(9, 6), alpha=-2
    )
    yield lambda b: b.op(
        aten.baddbmm.default, b.x(6), b.x(2, 4, 9), b.x(2, 9, 6), beta=0.5
    )


def pooling_cases():
    pool = aten.avg_pool2d.default
    yield image(pool, [2, 2])
    yield image(pool, [3, 2], [2, 1], [1, 1])
    yield image(pool, [3, 4], [2, 3], [1, 1], True, False)
    yield image(pool, [4, 3], [3, 2], [1, 0], True, True)
    yield image(pool, [2, 3], [], [0, 1], False, True, 5)
    yield lambda b: b.op(pool, b.x(1, 7, 7), [7, 7])
    for size in ([1, 1], [3, 4], [4, 5], [11, 7]):
        yield image(aten._adaptive_avg_pool2d.default, size)
    yield image(aten.adaptive_avg_pool2d.default, [2, 12])
    yield image(aten.max_pool2d.default, [3, 3], [2, 2], [1, 1], [1, 1], True)
    yield image(aten.max_pool2d_with_indices.default, [2, 2], [1, 1], [1, 1], [2, 2])
    yield image(aten.upsample_nearest2d.vec, None, [2.0, 3.0])
    yield image(aten.upsample_nearest2d.default, [13, 7])
    yield image(aten.upsample_bilinear2d.vec, None, False, [2.0, 2.0])
    yield image(aten.upsample_bilinear2d.vec, [17, 5], True, None)
    yield image(aten.upsample_bilinear2d.default, [6, 18], False)
    yield lambda b: b.op(
        aten.upsample_bilinear2d.vec, b.x(1, 2, 1, 1), [3, 4], False, None
    )


def movement_cases():
    yield lambda b: b.x(9, 30)
    yield image(aten.view.default, [6, -1])
    yield image(aten.permute.default, [0, -1, 1, 2])
    yield image(aten.transpose.int, 1, -1)
    yield image(aten.flatten.using_ints, 1)
    yield image(aten.select.int, 2, -2)
    yield image(aten.slice.Tensor, -1, 1, 100, 3)
    yield image(aten.dropout.default, 0.5, False)
    yield lambda b: b.op(aten.expand.default, b.x(3, 1), [2, -1, 5])
    yield lambda b: b.op(aten.cat.default, [b.x(2, 9), b.x(3, 9), b.x(1, 9)])
    yield lambda b: b.op(aten.cat.default, [x := b.x(2, 9), b.x(2, 4, same=True), x], 1)
    yield lambda b: b.call(aten.split.Tensor, b.x(7, 9), 3)
    yield lambda b: b.call(aten.split_with_sizes.default, b.x(7, 9), [2, 7], 1)[1]
    yield lambda b: [y := unary(aten.tanh.default)(b), y]
    yield image(aten.flip.default, [1, 3])
    yield image(aten.repeat.default, [1, 2, 1, 2])
    yield lambda b: b.op(aten.copy.default, b.x(4, 9), b.x(9))
    yield image(aten.as_strided.default, [6, 108], [108, 1])
    yield image(aten.unfold.default, 2, 3, 2)
    yield lambda b: b.op(aten.slice_scatter.default, b.x(6, 9), b.x(2, 9), 0, 1, 3)
    yield image(aten.constant_pad_nd.default, [1, 2, -1, 3], 0.5)
    yield image(aten.pad.default, [2, 0])
    yield lambda b: b.op(
        aten.embedding.default, b.weight(9, 5, axis=None), b.indices(9, 2, 4)
    )
    yield lambda b: b.op(aten.embedding.default, b.weight(9, 5), b.indices(9, 7))
    yield lambda b: b.op(aten.index_select.default, b.x(4, 9), 1, b.indices(9, 5))
    yield lambda b: b.op(aten.gather.default, b.x(4, 9), 1, b.indices(9, 4, 3))
    yield lambda b: b.op(aten.index.Tensor, b.x(4, 9), [b.indices(4, 6)])
    yield lambda b: b.op(
        aten.index_put.default,
        *(b.x(6, 9), [b.input(torch.tensor([4, 1], dtype=torch.int32))], b.x(2, 9)),
    )
    yield lambda b: b.op(aten._to_copy.default, b.indices(999, 30), dtype=torch.float32)
    yield lambda b: b.op(aten._to_copy.default, b.mask(30), dtype=torch.float32)
    yield lambda b: b.op(aten.full.default, [2, 3], -1.5)
    yield lambda b: b.op(aten.full_like.default, b.x(2, 3), 2.5)
    yield lambda b: b.op(aten.ones.default, [4])
    yield lambda b: b.op(aten.scalar_tensor.default, 0.25)
    yield lambda b: b.op(aten.arange.start_step, -1.0, 5.0, 0.3)
    yield lambda b: b.op(aten.eye.default, 4)
    yield lambda b: b.op(aten.linspace.default, -2, 3, 17)


def norm_cases():
    def affine(b, *shape):
        spec = grid(torch.int16, -2, 2)
        steps = torch.randint(spec[2], spec[3], shape).to(spec[4])
        weight = b.op(quantized.dequantize_per_tensor.default, b.literal(steps), *spec)
        return weight, b.literal(torch.randn(shape))

    def scores(b, *shape):
        return b.x(*shape, low=-9, high=9)

    yield lambda b: b.op(aten._softmax.default, scores(b, 3, 5, 40), -1, False)
    yield lambda b: b.op(aten._safe_softmax.default, scores(b, 2, 7, 9), 1)
    yield lambda b: b.op(aten.softmax.int, scores(b, 2, 3000), 1)
    yield lambda b: b.op(aten.layer_norm.default, b.x(9, 384), [384], *affine(b, 384))
    yield lambda b: b.op(aten.layer_norm.default, b.x(3, 4, 5), [4, 5], None, None, 0.3)
    yield lambda b: b.op(aten.layer_norm.default, b.x(2, 4096), [4096])
    yield lambda b: b.op(aten.rms_norm.default, b.x(9, 64), [64], affine(b, 64)[0])
    yield lambda b: b.op(aten.group_norm.default, b.x(2, 6, 4, 5), 3, *affine(b, 6))
    yield lambda b: b.op(aten.layer_norm.default, b.x(8, 512), [512])
    yield lambda b: b.op(aten.layer_norm.default, b.x(2, 1024), [1024], None, None, 1e3)
    yield lambda b: b.op(aten.rms_norm.default, b.x(2, 16384), [16384])


def chained(b, value):
    """Quantizes and dequantizes a value within a case."""
    spec = grid(torch.int8, value.tensor.min().item(), value.tensor.max().item())
    steps = b.op(quantized.quantize_per_tensor.default, value, *spec)
    return b.op(quantized.dequantize_per_tensor.default, steps, *spec)


def causal(b):
    x = b.op(aten.constant_pad_nd.default, b.x(1, 4, 16), [8, 0])
    steps = b.op(quantized.quantize_per_tensor.default, x, *b.last_grid)
    x = b.op(quantized.dequantize_per_tensor.default, steps, *b.last_grid)
    return b.op(aten.conv1d.default, x, b.weight(5, 4, 3), b.bias(5), [1], [0], [4])


def gated(b):
    x = b.x(2, 700)
    return b.op(aten.mul.Tensor, x, chained(b, b.op(aten.sigmoid.default, x)))


def lone_norm(b):
    parameters = b.bias(3), b.bias(3), b.bias(3), b.literal(torch.rand(3) + 0.1)
    return b.op(
        aten.batch_norm.default, b.x(2, 3, 9), *parameters, False, 0.1, 1e-5, False
    )


def ethos_cases():
    """What is lowered in another way for an Ethos-U."""
    transposed = aten.conv_transpose2d.input
    yield from (causal, gated, lone_norm)
    yield from norm_cases()
    yield convolution((1, 3, 16, 18), (4, 3, 7, 7), [2, 2], [3, 3])
    yield convolution((2, 3, 9, 12), (4, 3, 3, 4), [1, 3], [1, 0], axis=None)
    yield convolution((1, 8, 17, 17), (4, 8, 3, 3), [4, 5], [1, 1])
    yield convolution((1, 4, 19, 17), (4, 1, 3, 3), [6, 4], [1, 1], [1, 1], 4)
    yield convolution((1, 8, 8, 8), (4, 8, 1, 1), [2, 2])
    yield convolution((2, 4, 3, 5), (4, 3, 2, 3), [2, 3], op=transposed, bias=3, axis=1)
    yield convolution(
        (1, 4, 3, 5), (4, 3, 4, 4), [3, 3], [1, 1], op=transposed, bias=3, axis=1
    )
    yield convolution(
        (1, 4, 5, 5), (4, 1, 4, 4), [2, 2], [1, 1], [0, 0], 4, op=transposed
    )
    yield lambda b: b.op(
        aten.linear.default, b.x(2, 9, is_constant=True), b.weight(7, 9), b.bias(7)
    )
    yield image(aten.max_pool2d.default, [5, 5], [4, 4], [2, 2])
    yield image(aten.avg_pool2d.default, [9, 9], [1, 1], [2, 2], False, False)
    yield image(aten.amax.default, [3])
    yield image(aten.upsample_nearest2d.vec, None, [3.0, 5.0])
    yield image(aten.pad.default, [2, 3, 1, 4], "reflect")
    yield lambda b: b.op(
        aten._to_copy.default, image(aten.argmax.default, 1)(b), dtype=torch.int32
    )
    yield lambda b: b.op(aten.stack.default, [b.x(2, 9), b.x(2, 9)], 1)
    yield lambda b: b.op(aten.permute.default, b.x(1, 10, 12, 3), [0, 3, 1, 2])
    yield lambda b: b.op(aten.permute.default, b.x(2, 3, 260, 270), [0, 2, 3, 1])
    yield lambda b: b.op(aten.mean.dim, b.x(1, 3, 260, 270), [1])
    yield lambda b: b.op(
        aten.embedding.default,
        b.weight(9, 5, axis=None),
        b.literal(torch.tensor([4, 1])),
    )


def cases_for(mode):
    if mode.has_norms:
        yield from norm_cases()
        return
    if mode.target:
        yield from ethos_cases()
        return
    yield from function_cases()
    yield from arithmetic_cases()
    yield from linear_cases()
    yield from pooling_cases()
    yield from movement_cases()
    if mode.inputs != torch.int16:
        yield from pair_cases()
        yield from scaled_product_cases()


def brackets_for(mode):
    for i, case in enumerate(cases_for(mode)):
        bracket = Bracket(f"c{i}_", mode)
        results = case(bracket)
        # Arm's quantizer gives an op that only moves data its input's grid.
        same = mode == Mode() and bracket.last_grid and random.random() < 0.3
        for result in results if isinstance(results, list) else [results]:
            bracket.give(result, same)
        yield bracket
