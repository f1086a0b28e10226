"""Small torch-dialect programs, run by PyTorch as they are written down."""

import math
import re
import struct

import numpy as np
import torch
from op_cases import MLIR_DTYPES, NUMBERS
from op_tables import operand_counts


def type_of(value):
    if isinstance(value, torch.Tensor):
        sizes = ",".join(map(str, value.shape))
        return f"!torch.vtensor<[{sizes}],{MLIR_DTYPES[value.dtype]}>"
    return "!torch.list<vtensor>"


def save_arrays(path, **tensors):
    arrays = {}
    for name, tensor in tensors.items():
        if tensor.dtype == torch.bfloat16:
            name, tensor = name + "_bf16", tensor.view(torch.uint16)
        arrays[name] = tensor.contiguous().numpy()
    np.savez_compressed(path, **arrays)


def load_arrays(path):
    tensors = {}
    for name, array in np.load(path).items():
        tensor = torch.from_numpy(array)
        is_brain = name.endswith("_bf16")
        tensors[name.removesuffix("_bf16")] = (
            tensor.view(torch.bfloat16) if is_brain else tensor
        )
    return tensors


class Value:
    def __init__(self, name, kind, tensor=None):
        self.name, self.kind, self.tensor = name, kind, tensor


class Program:
    """Names start with `prefix`, which is also each op's location if given."""

    def __init__(self, prefix=""):
        self.prefix, self.lines, self.constants = prefix, [], {}
        self.inputs, self.outputs, self.ops = [], [], []
        self.is_relative = False  # each element must be accurate by itself

    def input(self, tensor):
        name = f"%{self.prefix}a{len(self.inputs)}"
        self.inputs.append(Value(name, type_of(tensor), tensor.contiguous()))
        return self.inputs[-1]

    def emit(self, text, kinds, location=""):
        names = [f"%{self.prefix}{len(self.lines)}"]
        if len(kinds) > 1:
            names = [
                f"%{self.prefix or 'r'}{len(self.lines)}_{i}" for i in range(len(kinds))
            ]
        self.lines.append(f"{', '.join(names)} = {text}{location}")
        return [Value(name, kind) for name, kind in zip(names, kinds, strict=True)]

    def once(self, text, kind):
        if text not in self.constants:
            [self.constants[text]] = self.emit(text, [kind])
        return self.constants[text]

    def literal(self, tensor):
        tensor = tensor.contiguous()
        shape = "".join(f"{size}x" for size in tensor.shape)
        if not tensor.numel():
            data = ""
        elif tensor.dtype == torch.bool:
            data = str(tensor.tolist()).lower()
        else:
            bytes_ = tensor.flatten().clone().view(torch.uint8).numpy().tobytes()
            data = f'"0x{bytes_.hex()}"'
        [value] = self.emit(
            f"torch.vtensor.literal(dense<{data}> : tensor<{shape}"
            f"{MLIR_DTYPES[tensor.dtype]}>) : {type_of(tensor)}",
            [type_of(tensor)],
        )
        value.tensor = tensor
        return value

    def operand(self, value, formal):
        if isinstance(value, Value):
            return value
        if isinstance(value, list | tuple):
            item = re.search(r"List\[(.*?)\]", formal)[1]
            items = [self.operand(x, item) for x in value]
            item = {"Tensor": "vtensor", "Optional[Tensor": "optional<vtensor>"}.get(
                item, item
            )
            names = ", ".join(x.name for x in items)
            kinds, kind = ", ".join(x.kind for x in items), f"!torch.list<{item}>"
            text = f"torch.prim.ListConstruct {names} : ({kinds}) -> {kind}"
            return self.once(text, kind)
        if value is None:
            return self.once("torch.constant.none", "!torch.none")
        if isinstance(value, torch.device):
            return self.once(f'torch.constant.device "{value}"', "!torch.Device")
        value = float(value) if formal == "float" else value
        value = value if isinstance(value, int | float | str) else NUMBERS[value]
        kind = type(value).__name__
        text = f'"{value}"' if kind == "str" else str(value).lower()
        if kind == "float" and (not math.isfinite(value) or "." not in text):
            text = f"0x{struct.pack('>d', value).hex().upper()}"
        return self.once(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def call(self, op, *args, **kwargs):
        """Returns the results, with those in a list unpacked."""

        def tensors(x):
            if isinstance(x, list | tuple):
                return [tensors(item) for item in x]
            return x.tensor.contiguous() if isinstance(x, Value) else x

        results = op(*tensors(args), **{k: tensors(x) for k, x in kwargs.items()})
        results = [results] if len(op._schema.returns) == 1 else list(results)
        operands = [
            self.operand(
                args[i] if i < len(args) else kwargs.get(x.name, x.default_value),
                str(x.type),
            )
            for i, x in enumerate(op._schema.arguments)
        ]
        name = "torch." + str(op).removesuffix(".default")
        names = ", ".join(x.name for x in operands)
        kinds = ", ".join(x.kind for x in operands)
        gives = ", ".join(map(type_of, results))
        text = f'torch.operator "{name}"({names}) : ({kinds}) -> ({gives})'
        if operand_counts().get(name) == len(operands):
            text = f"{name} {names} : {kinds} -> {gives}"
        location = f' loc("{self.prefix}")' if self.prefix else ""
        values = self.emit(text, list(map(type_of, results)), location)
        if isinstance(results[0], list | tuple):
            results = results[0]
            kinds = list(map(type_of, results))
            text = f"torch.prim.ListUnpack {values[0].name} : {values[0].kind}"
            values = self.emit(f"{text} -> {', '.join(kinds)}", kinds)
        for value, result in zip(values, results, strict=True):
            value.tensor = result
        self.ops.append(str(op))
        return values


def function_text(header, programs, attributes=""):
    """One function that holds all of `programs`."""
    inputs = [x for program in programs for x in program.inputs]
    outputs = [x for program in programs for x in program.outputs]
    arguments = ", ".join(f"{x.name}: {x.kind}" for x in inputs)
    kinds = ", ".join(x.kind for x in outputs)
    lines = [line for program in programs for line in program.lines]
    lines.append(f"return {', '.join(x.name for x in outputs)} : {kinds}")
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func {header}({arguments}) -> ({kinds}){attributes} {{\n{body}}}\n"
