# RUN: %python %s %t
"""Integer ops on seeded inputs are within one step of exact arithmetic."""

import math
import random
import sys

from arrays import Array, Runner
from brackets_text import BITS, Function, Grid
from part import opt, report

UNARY = {
    "aten.relu": lambda x: max(x, 0),
    "aten.neg": lambda x: -x,
    "aten.tanh": math.tanh,
    "aten.exp": math.exp,
    "aten.floor": math.floor,
    "aten.clone": lambda x: x,
}
BINARY = {
    "aten.add.Tensor": (lambda a, b: a + 2 * b, 2),
    "aten.sub.Tensor": (lambda a, b: a - b, 1),
    "aten.mul.Tensor": (lambda a, b: a * b,),
    "aten.maximum": (max,),
}


class Cases(Function):
    def __init__(self, dtype, zoom):
        super().__init__()
        self.dtype, self.zoom, self.inputs, self.wanted = dtype, zoom, [], []

    def grid(self, span):
        # Scales with few bits keep the products of f32 exact.
        scale = random.randrange(8, 16) * 2.0 ** (
            round(math.log2(span / 12)) - BITS[self.dtype]
        )
        zero = {
            "si8": random.randrange(-99, 99),
            "ui8": random.randrange(256),
            "si16": 0,
        }
        return Grid(scale, zero[self.dtype], self.dtype)

    def activation(self, *shape):
        grid = self.grid(8)
        low, high = grid.bounds
        steps = [
            low,
            high,
            *(random.randint(low, high) for _ in range(math.prod(shape) - 2)),
        ]
        self.inputs.append(
            Array(
                f"{self.dtype[:2].strip('s')[0]}{BITS[self.dtype] // 8}", shape, steps
            )
        )
        return self.dq(shape, grid), [grid.real(step) for step in steps]

    def expect(self, name, value, reals):
        grid = self.grid(2 * (max(map(abs, reals)) or 1) / self.zoom)
        self.q(value, grid)
        self.wanted.append((name, [grid.step(real) for real in reals]))

    def add_elementwise(self):
        for name, function in UNARY.items():
            x, xs = self.activation(64)
            extra = [None] if name == "aten.clone" else []
            self.expect(name, self.op(name, [64], x, *extra), list(map(function, xs)))
        for name, (function, *extra) in BINARY.items():
            (a, xs), (b, ys) = self.activation(64), self.activation(64)
            self.expect(
                name, self.op(name, [64], a, b, *extra), list(map(function, xs, ys))
            )

    def add_sums(self):
        x, xs = self.activation(1, 4, 2, 2)
        means = [sum(xs[i : i + 4]) / 4 for i in range(0, 16, 4)]
        pool = ([2, 2], [], [0, 0], False, True, None)
        self.expect("pool", self.op("aten.avg_pool2d", [1, 4, 1, 1], x, *pool), means)
        self.expect(
            "mean", self.op("aten.mean.dim", [1, 4], x, [2, 3], False, None), means
        )
        steps = [random.randint(-127, 127) for _ in range(12)]
        scales, biases = [2**-7, 2**-9, 2**-40], [0.5, -1, 2]
        x, xs = self.activation(8, 4)
        weight = self.dq_channels(self.literal([3, 4], "si8", steps), scales)
        sums = [
            biases[j]
            + scales[j] * sum(xs[4 * i + k] * steps[4 * j + k] for k in range(4))
            for i in range(8)
            for j in range(3)
        ]
        bias = self.literal([3], "f32", biases)
        self.expect("linear", self.op("aten.linear", [8, 3], x, weight, bias), sums)


random.seed(0)
runner = Runner(sys.argv[1])
for dtype, zoom in [
    ("si8", 1),
    ("si8", 8),
    ("si8", 2**24),
    ("si8", 2**-50),
    ("ui8", 1),
    ("si16", 2),
]:
    cases = Cases(dtype, zoom)
    cases.add_elementwise()
    cases.add_sums()
    flag = "--arm-partition=tosa-spec=TOSA-1.0+INT+int16"
    # Only a result with finer steps than its sum keeps an op on the host.
    reasons = {
        op["refused"]["tosa"]["message"].partition(" than")[0]
        for op in report(flag, text=cases.text())["host"]
        if op["refused"]["tosa"]["code"] != "boundary"
    }
    assert reasons == ({"its result has finer steps"} if zoom == 2**24 else set())
    lowered = opt(flag, "--lower-to-tosa", text=cases.text())
    outputs = runner.outputs(lowered, cases.inputs).values()
    for (name, wanted), output in zip(cases.wanted, outputs, strict=True):
        error = max(abs(a - b) for a, b in zip(wanted, output.items, strict=True))
        assert error <= 1, (name, dtype, zoom, error)

# The U55 can only interpolate, and one table is not enough for any of these.
steps = range(-32768, 32768)
for name, function, coarse, fine in [
    ("tanh", math.tanh, 2**-6, 2**-12),
    ("floor", math.floor, 2**-13, 2**-12),
    ("reciprocal", lambda x: 1 / x if x else 1e9, 2**-12, 2**-11),
    ("rsqrt", lambda x: x**-0.5 if x > 0 else None, 2**-12, 2**-11),
]:
    cases, coarse, fine = (
        Cases("si16", 1),
        *(Grid(x, 0, "si16") for x in (coarse, fine)),
    )
    cases.q(
        cases.op(f"aten.{name}", [len(steps)], cases.dq([len(steps)], coarse)), fine
    )
    flags = "--arm-partition=target=ethos-u55-128 require-full", "--lower-to-tosa"
    lowered = opt(*flags, text=cases.text())
    [output] = runner.outputs(lowered, [Array("i2", (len(steps),), steps)]).values()
    for step, got in zip(steps, output.items, strict=True):
        real = function(coarse.real(step))
        assert real is None or abs(got - fine.step(real)) <= 1, (name, step)
