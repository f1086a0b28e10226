"""Writes `dq, op, q` brackets as text."""

import math
import re
import struct
from typing import NamedTuple

BITS = {"si8": 8, "ui8": 8, "si16": 16, "si32": 32}
CODES = {"ui8": 0, "si8": 1, "si16": 2, "si32": 3}


class Grid(NamedTuple):
    scale: float
    zero: int = 0
    dtype: str = "si8"

    @property
    def bounds(self):
        low = 0 if self.dtype[0] == "u" else -(2 ** (BITS[self.dtype] - 1))
        return low, low + 2 ** BITS[self.dtype] - 1

    def real(self, step):
        return (step - self.zero) * self.scale

    def step(self, real):
        low, high = self.bounds
        return round(min(max(real / self.scale + self.zero, low), high))


class Value(NamedTuple):
    name: str
    kind: str

    @property
    def shape(self):
        return [int(size) for size in re.findall(r"\d+(?=.*\])", self.kind)]


def tensor(shape, dtype):
    return f"!torch.vtensor<[{','.join(map(str, shape))}],{dtype}>"


class Function:
    def __init__(self):
        self.arguments, self.lines, self.results = [], [], []

    def emit(self, text, kind):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return Value(f"%{len(self.lines) - 1}", kind)

    def operand(self, x):
        if isinstance(x, Value):
            return x
        if isinstance(x, list):
            items = [self.operand(item) for item in x]
            item = re.match(r"!torch.(\w+)", items[0].kind)[1] if items else "int"
            names, kinds = (", ".join(item[i] for item in items) for i in (0, 1))
            kind = f"!torch.list<{item}>"
            return self.emit(
                f"torch.prim.ListConstruct {names} : ({kinds}) -> {kind}", kind
            )
        if x is None:
            return self.emit("torch.constant.none", "!torch.none")
        if isinstance(x, str):
            return self.emit(f'torch.constant.str "{x}"', "!torch.str")
        kind = type(x).__name__
        text = f"0x{struct.pack('>d', x).hex()}" if kind == "float" else str(x).lower()
        return self.emit(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def call(self, name, kinds, *operands):
        """An op with a result of each of `kinds`."""
        operands = [self.operand(x) for x in operands]
        names, given = (", ".join(x[i] for x in operands) for i in (0, 1))
        at = f"%{len(self.lines)}"
        self.lines.append(
            f'{at}:{len(kinds)} = torch.operator "torch.{name}"({names})'
            f" : ({given}) -> ({', '.join(kinds)})"
        )
        return [Value(f"{at}#{i}", kind) for i, kind in enumerate(kinds)]

    def op(self, name, shape, *operands, dtype="f32"):
        return self.call(name, [tensor(shape, dtype)], *operands)[0]

    def parameter(self, kind):
        self.arguments.append(Value(f"%a{len(self.arguments)}", kind))
        return self.arguments[-1]

    def argument(self, shape, dtype):
        return self.parameter(tensor(shape, dtype))

    def literal(self, shape, dtype, items):
        assert len(items) == math.prod(shape)
        code = {"f32": "f", "si8": "b", "si16": "h", "si64": "q"}[dtype]
        data = struct.pack(f"<{len(items)}{code}", *items).hex()
        builtin = "x".join([*map(str, shape), dtype])
        kind = tensor(shape, dtype)
        text = f'torch.vtensor.literal(dense<"0x{data}"> : tensor<{builtin}>) : {kind}'
        return self.emit(text, kind)

    def dq(self, x, grid):
        """`x` is a value, or the shape of a new argument."""
        x = x if isinstance(x, Value) else self.argument(x, grid.dtype)
        spec = (grid.scale, grid.zero, *grid.bounds, CODES[grid.dtype], None)
        return self.op("quantized_decomposed.dequantize_per_tensor", x.shape, x, *spec)

    def dq_channels(self, x, scales, zeros=None, axis=0):
        scales = self.literal([len(scales)], "f32", scales)
        zeros = zeros and self.literal([len(zeros)], "si64", zeros)
        spec = (scales, zeros, axis, -127, 127, CODES["si8"], None)
        return self.op("quantized_decomposed.dequantize_per_channel", x.shape, x, *spec)

    def q(self, x, grid):
        spec = (grid.scale, grid.zero, *grid.bounds, CODES[grid.dtype])
        name = "quantized_decomposed.quantize_per_tensor"
        self.results.append(self.op(name, x.shape, x, *spec, dtype=grid.dtype))

    def text(self, name="main", attributes=""):
        arguments = ", ".join(f"{x.name}: {x.kind}" for x in self.arguments)
        names, kinds = (", ".join(x[i] for x in self.results) for i in (0, 1))
        body = "\n  ".join([*self.lines, f'"func.return"({names}) : ({kinds}) -> ()'])
        head = f"func.func @{name}({arguments}) -> ({kinds})"
        return f"{head} attributes {{{attributes}}} {{\n  {body}\n}}\n"
