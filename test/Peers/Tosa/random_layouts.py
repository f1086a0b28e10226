# RUN: %python %s %t
"""Random chains of ops that defer, cancel or force transposes and reshapes."""

import random
import sys

import torch
from program import Program
from tosa_check import Checker

aten = torch.ops.aten


def random_shape(elements):
    shape = [1] * random.randint(1, 5)
    factor = 2
    while elements > 1:
        if elements % factor:
            factor += 1
            continue
        shape[random.randrange(len(shape))] *= factor
        elements //= factor
    return shape


def leaf(program, shape):
    return random.choice([program.input, program.literal])(torch.randn(shape))


def partner(program, x, values):
    """An earlier value of the same shape, or a new one that broadcasts."""
    alike = [y for y in values if y.tensor.shape == x.tensor.shape]
    shape = [random.choice([1, size]) for size in x.tensor.shape]
    return random.choice([*alike, leaf(program, shape[random.randrange(len(shape)) :])])


def convolve(program, x):
    channels = x.tensor.shape[1]
    groups = random.choice([1, channels])
    weight = program.literal(torch.randn(channels, channels // groups, 3, 3) / channels)
    arguments = [1, 1], [1, 1], [1, 1], groups
    [x] = program.call(
        aten.conv2d.default, x, weight, leaf(program, channels), *arguments
    )
    weight, bias, mean = (program.literal(torch.randn(channels)) for _ in range(3))
    variance = program.literal(torch.rand(channels) + 0.5)
    arguments = weight, bias, mean, variance, False, 0.1, 1e-5, False
    return aten.batch_norm.default, x, *arguments


def random_call(program, x, values):
    shape = list(x.tensor.shape)
    rank = len(shape)
    dim = random.randrange(rank)
    start = random.randrange((shape[dim] + 1) // 2)
    calls = [
        *[lambda: (aten.permute.default, x, random.sample(range(rank), rank))] * 4,
        *[lambda: (aten.reshape.default, x, random_shape(x.tensor.numel()))] * 4,
        *[lambda: (aten.add.Tensor, x, partner(program, x, values))] * 2,
        lambda: (aten.slice.Tensor, x, dim, start, None, random.randint(1, 2)),
        lambda: (aten.flip.default, x, [dim]),
        lambda: (aten.mean.dim, x, [dim], True),
        lambda: (aten.softmax.int, x, dim),
        lambda: (aten.constant_pad_nd.default, x, [1, 0], 0.5),
        lambda: (aten.repeat.default, x, [1 + (i == dim) for i in range(rank)]),
        lambda: (aten.cat.default, [x, leaf(program, shape)], dim),
        lambda: (aten.linear.default, x, leaf(program, [4, shape[-1]])),
    ]
    if rank == 4:
        calls += [lambda: convolve(program, x)] * 8
    return random.choice(calls)()


def random_program(name):
    program = Program(name)
    values = [leaf(program, random_shape(random.choice([24, 48, 60, 72])))]
    for _ in range(10):
        x = random.choice(values[-2:])
        values += program.call(*random_call(program, x, values))
    program.outputs = [values[-1], random.choice(values[1:])]
    return program


random.seed(0)
torch.manual_seed(0)
checker = Checker(sys.argv[1])
checker.check([random_program(f"p{i}_") for i in range(450)], "TOSA-1.0+FP+8k")
checker.finish()
assert not checker.refused
