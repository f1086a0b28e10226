"""Calls of single ATen ops, with PyTorch's answers, and their torch-dialect IR."""

import re
import struct
from dataclasses import dataclass

import torch
from interpret import DTYPES, MEMORY_FORMATS, SCALAR_TYPES
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

MLIR_DTYPES = {dtype: name for name, dtype in DTYPES.items()}
NUMBERS = {dtype: number for number, dtype in SCALAR_TYPES.items()}
NUMBERS |= {layout: number for number, layout in enumerate(MEMORY_FORMATS)}
NUMBERS[torch.strided] = 0


@dataclass
class Case:
    op: torch._ops.OpOverload
    arguments: list  # one for each in the schema
    results: list
    used: int | None = None  # how many results the function returns, if not all

    def __str__(self):
        shown = tree_map_only(torch.Tensor, tensor_type, self.arguments)
        return f"{self.op}{shown}".replace("!torch.vtensor", "")


def snapshot(values):
    return tree_map_only(torch.Tensor, lambda x: x.detach().clone(), values)


def make_case(op, *args, **kwargs):
    arguments = [
        args[i] if i < len(args) else kwargs.get(argument.name, argument.default_value)
        for i, argument in enumerate(op._schema.arguments)
    ]
    results = op(*args, **kwargs)
    results = [results] if len(op._schema.returns) == 1 else list(results)
    return Case(op, snapshot(arguments), snapshot(results))


class Recorder(TorchDispatchMode):
    """Under inference mode, sees composite ops and those that they call."""

    def __init__(self, wanted):
        super().__init__()
        self.wanted, self.cases, self.depth = wanted, [], 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if str(op) in self.wanted:
            self.cases.append((self.depth, make_case(op, *args, **kwargs)))
        composite = torch._C.DispatchKey.CompositeImplicitAutograd
        if not torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), composite):
            result = op(*args, **kwargs)
            # Circular padding slices an empty tensor. Chance NaNs would move the pins.
            return result.zero_() if "empty" in op.name() else result
        self.depth += 1
        try:
            with self:
                return op._op_dk(composite, *args, **kwargs)
        finally:
            self.depth -= 1


def record(info, dtype, wanted, most_samples):
    """The wanted calls that an OpInfo's samples make, each with its depth."""
    recorder = Recorder(wanted)
    for count, sample in enumerate(info.sample_inputs("cpu", dtype)):
        if count == most_samples or (count == 3 and not recorder.cases):
            break
        try:
            with torch.inference_mode(), recorder:
                info.op(sample.input, *sample.args, **sample.kwargs)
        except (RuntimeError, TypeError, AssertionError):
            continue  # a sample that is not for this mode
    return recorder.cases


def tensor_type(tensor, is_dynamic=False):
    # As in torch.export, the sizes 0 and 1 are never dynamic.
    sizes = ["?" if is_dynamic and size > 1 else str(size) for size in tensor.shape]
    return f"!torch.vtensor<[{','.join(sizes)}],{MLIR_DTYPES[tensor.dtype]}>"


class Function:
    """The text of a function that makes one call on `inputs`.

    In "dynamic" mode no size is known. In "symbolic" mode, nor are the arguments
    that torch.export could leave to run time.
    """

    def __init__(self, name, case, mode):
        self.case, self.mode = case, mode
        self.inputs, self.arguments, self.lines = [], [], []
        symbolic = (
            re.findall(r"SymInt\S* (\w+)", str(case.op._schema))
            if mode == "symbolic"
            else []
        )
        pairs = zip(case.arguments, case.op._schema.arguments, strict=True)
        operands = [
            self.operand(value, str(formal.type), formal.name in symbolic)
            for value, formal in pairs
        ]
        name_in_mlir = "torch." + str(case.op).removesuffix(".default")
        results = self.emit(
            "torch.operator",
            operands,
            [self.type_of(result) for result in case.results],
            f'{{name = "{name_in_mlir}"}}',
        )
        returned = []
        for result, value in zip(results, case.results[: case.used], strict=False):
            if isinstance(value, list | tuple):
                types = [self.type_of(item) for item in value]
                returned += self.emit("torch.prim.ListUnpack", [result], types)
            elif value is not None:
                returned.append(result)
        self.emit("func.return", returned, [])
        arguments = ", ".join(f"{value}: {kind}" for value, kind in self.arguments)
        types = ", ".join(kind for _, kind in returned)
        body = "\n".join(self.lines)
        self.text = f"func.func @{name}({arguments}) -> ({types}) {{\n{body}\n}}\n"

    def type_of(self, value):
        if isinstance(value, torch.Tensor):
            return tensor_type(value, self.mode != "static")
        if isinstance(value, list | tuple):
            return "!torch.list<vtensor>"
        return "!torch.none" if value is None else f"!torch.{type(value).__name__}"

    def emit(self, name, operands, types, attributes=""):
        results = [(f"%v{len(self.lines)}_{i}", kind) for i, kind in enumerate(types)]
        self.lines.append(
            ", ".join(value for value, _ in results)
            + (" = " if results else "")
            + f'"{name}"({", ".join(value for value, _ in operands)}) {attributes}'
            + f" : ({', '.join(kind for _, kind in operands)}) -> ({', '.join(types)})"
        )
        return results

    def operand(self, value, formal, is_symbolic):
        if isinstance(value, torch.Tensor) or (
            is_symbolic and type(value) is int and value > 1
        ):
            self.inputs.append(value)
            self.arguments.append((f"%a{len(self.arguments)}", self.type_of(value)))
            return self.arguments[-1]
        if isinstance(value, list | tuple):
            item = re.search(r"List\[(.*?)\]", formal)[1]
            items = [self.operand(x, item, is_symbolic) for x in value]
            item = {"Tensor": "vtensor", "Optional[Tensor": "optional<vtensor>"}.get(
                item, item
            )
            kind = f"!torch.list<{item}>"
            return self.emit("torch.prim.ListConstruct", items, [kind])[0]
        if value is None:
            return self.emit("torch.constant.none", [], ["!torch.none"])[0]
        if isinstance(value, torch.device):
            text = f'{{value = "{value}"}}'
            return self.emit("torch.constant.device", [], ["!torch.Device"], text)[0]
        value = float(value) if formal == "float" else value
        value = value if isinstance(value, int | float | str) else NUMBERS[value]
        kind = type(value).__name__
        text = {
            "bool": lambda: str(value).lower(),
            "int": lambda: f"{value} : i64",
            "float": lambda: f"0x{struct.pack('>d', value).hex()} : f64",
            "str": lambda: f'"{value}"',
        }[kind]()
        name, attributes = f"torch.constant.{kind}", f"{{value = {text}}}"
        return self.emit(name, [], [f"!torch.{kind}"], attributes)[0]
