"""Writes small torch graphs, for tests that are tables of cases.

A type is written "2x3xf32", "f32" for rank 0, or in full if it starts with "!".
"""

from dataclasses import dataclass

from part import names, report

RANGES = {
    "si8": (-128, 127, 1),
    "si16": (-32768, 32767, 2),
    "si32": (-(2**31), 2**31 - 1, 3),
}


def tensor(spec):
    if spec.startswith("!"):
        return spec
    *sizes, dtype = spec.split("x")
    return f"!torch.vtensor<[{','.join(sizes)}],{dtype}>"


def retyped(spec, dtype):
    return "x".join([*spec.split("x")[:-1], dtype])


@dataclass
class Value:
    name: str
    spec: str


class Graph:
    def __init__(self, name="main"):
        self.name, self.inputs, self.lines = name, [], []

    def emit(self, text, spec):
        value = Value(f"%v{len(self.lines)}", spec)
        self.lines.append(f"{value.name} = {text}")
        return value

    def input(self, spec):
        self.inputs.append(Value(f"%in{len(self.inputs)}", spec))
        return self.inputs[-1]

    def weight(self, spec, fill=1):
        number = float(fill) if "f" in spec.split("x")[-1] else fill
        literal = f"torch.vtensor.literal(dense<{number}> : tensor<{spec}>)"
        return self.emit(f"{literal} : {tensor(spec)}", spec)

    def operand(self, value):
        if isinstance(value, Value):
            return value
        if isinstance(value, list):
            items = [self.operand(item) for item in value]
            is_ints = all(item.spec == "!torch.int" for item in items)
            kind = (
                "int"
                if is_ints
                else "optional<vtensor>"
                if None in value
                else "vtensor"
            )
            return self.generic("prim.ListConstruct", items, [f"!torch.list<{kind}>"])[
                0
            ]
        kind = "none" if value is None else type(value).__name__
        text = {"none": "", "bool": str(value).lower(), "str": f'"{value}"'}.get(
            kind, value
        )
        text = f"{value:.9e}" if kind == "float" else text
        return self.emit(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def generic(self, op, operands, specs, name=None):
        results = [Value(f"%v{len(self.lines)}_{i}", s) for i, s in enumerate(specs)]
        self.lines.append(
            (", ".join(v.name for v in results) + " = " if results else "")
            + f'torch.operator "torch.{op}"'
            * ("." in op and not op.startswith(("aten", "prim")))
            + f'"torch.{op}"' * op.startswith(("aten", "prim"))
            + f"({', '.join(v.name for v in operands)}) : "
            + f"({', '.join(tensor(v.spec) for v in operands)}) -> "
            + f"({', '.join(map(tensor, specs))})"
            + (f' loc("{name}")' if name else "")
        )
        return results

    def op(self, name, op, *arguments, out=None):
        """The result has the type of the first argument, unless `out` says."""
        specs = out if isinstance(out, list) else [out or arguments[0].spec]
        results = self.generic(op, list(map(self.operand, arguments)), specs, name)
        return results if isinstance(out, list) else results[0]

    def unsupported(self, name, *inputs):
        return self.op(name, "aten.atan2", inputs[0], inputs[-1])

    def q(self, name, x, dtype="si8", zero=0):
        op = "quantized_decomposed.quantize_per_tensor"
        return self.op(
            name, op, x, 0.5, zero, *RANGES[dtype], out=retyped(x.spec, dtype)
        )

    def dq(self, name, x, scale=0.5):
        op = "quantized_decomposed.dequantize_per_tensor"
        limits = RANGES[x.spec.split("x")[-1]]
        return self.op(name, op, x, scale, 0, *limits, None, out=retyped(x.spec, "f32"))

    def text(self, *outputs):
        arguments = ", ".join(f"{v.name}: {tensor(v.spec)}" for v in self.inputs)
        types = ", ".join(tensor(v.spec) for v in outputs)
        returned = f"return {', '.join(v.name for v in outputs)} : {types}"
        body = "\n  ".join([*self.lines, returned])
        return f"func.func @{self.name}({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def run(self, outputs, *passes):
        """The names in each partition, and the first reason of each host op."""
        outputs = outputs if isinstance(outputs, list) else [outputs]
        result = report(*passes, text=self.text(*outputs))
        return [names(p) for p in result["partitions"]], reasons(result)


def reasons(result):
    return {
        op["name"]: "{code}: {message}".format(**next(iter(op["refused"].values())))
        for op in result["host"]
    }
