"""Expands one-line cases of decomposition into IR with FileCheck lines.

    relu6(f32[2,?]) -> f32[2,?] => hardtanh

calls aten.relu6 on a tensor, and expects exactly these ATen ops, in this order.
Arguments that are left out take their defaults, `size` is an integer known only
at run time, `_` marks an unused result, and `nothing` expects no op at all. A
piece may name its result, as in `view:f32[6]`. An indented line goes on from
the one before.
"""

import re
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from op_tables import full_name, schemas

TENSOR = re.compile(r"\b(_?)(f16|bf16|f32|f64|i1|si32|si64|unk)\[([\d?,]*)\]")


@dataclass
class Tensor:
    dtype: str
    sizes: str
    is_used: bool = True

    def __str__(self):
        return f"!torch.vtensor<[{self.sizes}],{self.dtype}>"


@dataclass
class Case:
    name: str
    arguments: list
    results: list
    pieces: list


def evaluate(text):
    text = TENSOR.sub(lambda m: f"Tensor({m[2]!r}, {m[3]!r}, {not m[1]})", text)
    return eval(f"[{text}]", {"Tensor": Tensor, "size": int, "inf": float("inf")})


def read_cases(path):
    for line in re.sub(r"\n +", " ", Path(path).read_text()).splitlines():
        if line and not line.startswith(("#", "RUN:")):
            name, given, results, pieces = re.fullmatch(
                r"(\S+?)\((.*)\) -> (.*) => (.*)", line
            ).groups()
            arguments = evaluate(given)
            for formal in schemas()[full_name(name)].split(";")[len(arguments) :]:
                arguments += evaluate(formal.split(" ")[2])
            yield Case(full_name(name), arguments, evaluate(results), pieces.split())


def type_of(value):
    if isinstance(value, list):
        items = {type_of(item).removeprefix("!torch.") for item in value}
        items = {"vtensor" if "vtensor" in item else item for item in items}
        return f"!torch.list<{max(items, default='int')}>"
    if isinstance(value, Tensor):
        return str(value)
    kind = int if value is int else type(value)
    return "!torch.none" if value is None else f"!torch.{kind.__name__}"


class Function:
    def __init__(self, name, case):
        self.arguments, self.lines = [], []
        operands = [self.operand(value) for value in case.arguments]
        op = "torch." + case.name.removesuffix(".default")
        results = self.emit("torch.operator", operands, case.results, f'name = "{op}"')
        returned = []
        for result, value in zip(results, case.results, strict=True):
            if isinstance(value, list):
                returned += self.emit("torch.prim.ListUnpack", [result], value)
            elif getattr(value, "is_used", True):
                returned.append(result)
        self.emit("func.return", returned, [])
        arguments = ", ".join(f"{value}: {kind}" for value, kind in self.arguments)
        types = ", ".join(kind for _, kind in returned)
        body = "\n".join(self.lines)
        self.text = f"func.func @{name}({arguments}) -> ({types}) {{\n{body}\n}}"

    def emit(self, name, operands, values, attributes=""):
        results = [
            (f"%v{len(self.lines)}_{i}", type_of(x)) for i, x in enumerate(values)
        ]
        names = [", ".join(name for name, _ in pairs) for pairs in (results, operands)]
        types = [", ".join(kind for _, kind in pairs) for pairs in (results, operands)]
        self.lines.append(
            f'  {names[0]}{" = " * bool(results)}"{name}"({names[1]}) {{{attributes}}}'
            f" : ({types[1]}) -> ({types[0]})"
        )
        return results

    def operand(self, value):
        if isinstance(value, Tensor) or value is int:
            self.arguments.append((f"%a{len(self.arguments)}", type_of(value)))
            return self.arguments[-1]
        if isinstance(value, list):
            items = [self.operand(item) for item in value]
            return self.emit("torch.prim.ListConstruct", items, [value])[0]
        if value is None:
            return self.emit("torch.constant.none", [], [None])[0]
        text = {
            bool: lambda: str(value).lower(),
            int: lambda: f"{value} : i64",
            float: lambda: f"0x{struct.pack('>d', value).hex()} : f64",
            str: lambda: f'"{value}"',
        }[type(value)]()
        name = f"torch.constant.{type(value).__name__}"
        return self.emit(name, [], [value], f"value = {text}")[0]


def checks(name, case):
    yield f"// CHECK-LABEL: @{name}("
    for piece in case.pieces:
        op, _, result = piece.partition(":")
        if op != "nothing":
            yield f'// CHECK: torch.aten.{op}{{{{[ "]}}}}'
        if result:
            yield f"// CHECK-SAME: -> {evaluate(result)[0]}"
    yield "// CHECK: return"


if __name__ == "__main__":
    for number, case in enumerate(read_cases(sys.argv[1])):
        name = f"{case.name.split('.')[1]}${number}"
        print(*checks(name, case), Function(name, case).text, sep="\n")
