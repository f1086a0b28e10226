"""Runs torch-dialect IR on PyTorch's own ops, to check what a pass computes.

    module = load("model.pt2", "--decompose-aten")   # or Module(generic_text)
    outputs = module.run(inputs)                     # module.state has the buffers
    check(module, "model.npz")                       # arrays named as in the corpus

As a script: interpret.py MODEL ANSWERS.npz [part-opt flags].

Values have no strides and never alias, as in the IR. Each result is checked
against its declared shape and dtype.
"""

import functools
import re
import struct
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed  # registers quantized_decomposed

DTYPES = {
    "i1": torch.bool,
    "ui8": torch.uint8,
    "si8": torch.int8,
    "si16": torch.int16,
    "si32": torch.int32,
    "si64": torch.int64,
    "ui16": torch.uint16,
    "ui32": torch.uint32,
    "ui64": torch.uint64,
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E5M2": torch.float8_e5m2,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "complex<f32>": torch.complex64,
    "complex<f64>": torch.complex128,
}
# By the numbers of c10::ScalarType and c10::MemoryFormat.
SCALAR_TYPES = {
    0: torch.uint8,
    1: torch.int8,
    2: torch.int16,
    3: torch.int32,
    4: torch.int64,
    5: torch.float16,
    6: torch.float32,
    7: torch.float64,
    9: torch.complex64,
    10: torch.complex128,
    11: torch.bool,
    15: torch.bfloat16,
    23: torch.float8_e5m2,
    24: torch.float8_e4m3fn,
    27: torch.uint16,
}
MEMORY_FORMATS = [
    torch.contiguous_format,
    torch.preserve_format,
    torch.channels_last,
    torch.channels_last_3d,
]
PRINTING = [
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo=false",
    "--mlir-print-elementsattrs-with-hex-if-larger=-1",
]

OP = re.compile(r'(?:(%[^ :]+)(?::(\d+))? = )?"([^"]+)"\(([^)]*)\)(.*)')
TENSOR = re.compile(r"!torch\.v?tensor<\[([^\]]*)\],(.*)>")
ELEMENTS = re.compile(r"(dense|dense_resource)<(.*?)> : tensor<((?:\d+x)*)(.*?>?)>")
STRING = r'"((?:[^"\\]|\\.)*)"'


@dataclass
class Op:
    name: str
    operands: list
    results: list
    text: str  # what follows the operands on the op's first line
    types: list = field(default_factory=list)
    blocks: list = field(default_factory=list)


@dataclass
class Block:
    arguments: list = field(default_factory=list)
    ops: list = field(default_factory=list)


def split_top_level(text):
    """Splits at the commas that no bracket or string encloses."""
    items, depth, start = [], 0, 0
    for token in re.finditer(STRING + r"|->|[<>\[\](){},]", text):
        depth += (token[0] in "<[({") - (token[0] in ">])}")
        if token[0] == "," and not depth:
            items.append(text[start : token.start()].strip())
            start = token.end()
    return [*items, text[start:].strip()] if text.strip() else []


@functools.cache
def type_list(text):
    return split_top_level(text[1:-1] if text.startswith("(") else text)


def result_types(line):
    return type_list(line.rpartition(") -> ")[2].partition(" loc(")[0])


def unescape(text):
    data = re.sub(
        rb"\\([0-9A-F]{2}|.)",
        lambda m: bytes.fromhex(m[1].decode()) if len(m[1]) == 2 else m[1],
        text.encode(),
    )
    return data.decode()


def parse(lines):
    top = Op("", [], [], "", blocks=[Block()])
    stack = [top]
    for line in map(str.strip, lines):
        if line.startswith("^"):
            stack[-1].blocks[-1].arguments = re.findall(r"(%[^ :]+): ", line)
        elif line == "}, {":
            stack[-1].blocks.append(Block())
        elif line.startswith("})"):
            stack.pop().types = result_types(line)
        elif match := OP.fullmatch(line):
            result, count, name, operands, rest = match.groups()
            results = [result] if result else []
            if count:
                results = [f"{result}#{i}" for i in range(int(count))]
            if name == "torch.operator":
                name = re.search("name = " + STRING, rest)[1]
            op = Op(name, operands.split(", ") if operands else [], results, rest)
            stack[-1].blocks[-1].ops.append(op)
            if rest.endswith("({"):
                op.blocks.append(Block())
                stack.append(op)
            else:
                op.types = result_types(rest)
    return top.blocks[0].ops[0].blocks[0].ops


def walk(ops):
    for op in ops:
        yield op
        for block in op.blocks:
            yield from walk(block.ops)


def from_bytes(data, dtype):
    if not data:
        return torch.empty(0, dtype=dtype)
    return torch.frombuffer(bytearray(data), dtype=torch.uint8).view(dtype)


def element(text, dtype):
    if text.startswith("0x"):
        return from_bytes(bytes.fromhex(text[2:])[::-1], dtype).item()
    if text in ("true", "false"):
        return text == "true"
    return float(text) if dtype.is_floating_point else int(text)


@functools.cache
def overload(name):
    """PyTorch's op for an MLIR name such as torch.aten.add.Tensor."""
    _, space, packet, *rest = name.split(".")
    return getattr(getattr(getattr(torch.ops, space), packet), *rest or ["default"])


@functools.cache
def signature(name):
    arguments = overload(name)._schema.arguments
    return [(a.name, a.kwarg_only, str(a.real_type)) for a in arguments]


def call_aten(name, values):
    args, kwargs = [], {}
    for (key, by_name, kind), value in zip(signature(name), values, strict=True):
        if value is not None and "ScalarType" in kind:
            value = SCALAR_TYPES[value]
        elif value is not None and "MemoryFormat" in kind:
            value = MEMORY_FORMATS[value]
        elif value is not None and "Layout" in kind:
            value = torch.strided
        if by_name:
            kwargs[key] = value
        else:
            args.append(value)
    results = overload(name)(*args, **kwargs)
    count = len(overload(name)._schema.returns)
    return [results] if count == 1 else list(results or [])


def as_value(value):
    if isinstance(value, torch.Tensor):
        return value.clone(memory_format=torch.contiguous_format)
    return [as_value(item) for item in value] if isinstance(value, list) else value


def check_type(op, value, declared):
    if match := TENSOR.fullmatch(declared):
        sizes = match[1].split(",") if match[1] else []
        fits = len(sizes) == value.dim() and all(
            size in ("?", str(actual))
            for size, actual in zip(sizes, value.shape, strict=True)
        )
        if not fits or DTYPES.get(match[2], value.dtype) != value.dtype:
            raise TypeError(
                f"{op.name} declares {declared} but gives "
                f"{list(value.shape)} {value.dtype}"
            )


def constant_float(text):
    if text.startswith("0x"):
        return struct.unpack(">d", bytes.fromhex(text[2:]))[0]
    return float(text)


def overwrite(value, target):
    target.copy_(value)
    return []


def runtime_assert(condition):
    assert condition, "a torch.runtime.assert failed"
    return []


CONSTANTS = {
    "torch.constant.int": int,
    "torch.constant.float": constant_float,
    "torch.constant.bool": lambda text: text == "true",
    "torch.constant.str": lambda text: unescape(text[1:-1]),
    "torch.constant.device": lambda text: torch.device(text[1:-1]),
}
GLUE = {
    "torch.constant.none": lambda: [None],
    "torch.symbolic_int": lambda: [None],
    "torch.bind_symbolic_shape": lambda *_: [],
    "torch.prim.ListConstruct": lambda *items: [list(items)],
    "torch.prim.TupleConstruct": lambda *items: [tuple(items)],
    "torch.prim.ListUnpack": list,
    "torch.prim.TupleUnpack": list,
    "torch.aten.__getitem__.t": lambda items, index: [items[index]],
    "torch.derefine": lambda value: [value],
    "torch.tensor_static_info_cast": lambda value: [value],
    "torch.copy.to_vtensor": lambda value: [as_value(value)],
    "torch.copy.to_tensor": lambda value: [as_value(value)],
    "torch.overwrite.tensor.contents": overwrite,
    "torch.runtime.assert": runtime_assert,
    "torch.aten._assert_tensor_metadata": lambda *_: [],
}


class Module:
    """A module in MLIR's generic form, printed with the flags in PRINTING."""

    def __init__(self, text):
        text, _, blobs = text.partition("\n{-#")
        self.resources = dict(re.findall(r'^ +(.+): "0x(\w*)"', blobs, re.MULTILINE))
        self.functions = {
            re.search("sym_name = " + STRING, op.text)[1]: op
            for op in parse(text.splitlines())
            if op.name == "func.func"
        }
        self.state = {}

    def ops(self, function=None):
        """Every op, of one function or of all."""
        roots = [self.functions[function]] if function else self.functions.values()
        return list(walk(roots))

    def literal(self, text):
        kind, body, sizes, name = ELEMENTS.search(text).groups()
        dtype = DTYPES.get(name) or DTYPES["s" + name]
        shape = [int(size) for size in sizes.split("x")[:-1]]
        if kind == "dense_resource":
            # A blob starts with its alignment.
            data = bytes.fromhex(self.resources[body])[4:]
            return from_bytes(data, dtype).reshape(shape)
        real = dtype.to_real()
        items = [element(item, real) for item in re.findall(r"[^\[\](), ]+", body)]
        flat = torch.tensor(items, dtype=real).view(dtype)
        return flat.reshape(shape) if len(flat) != 1 else flat[0].expand(shape).clone()

    def run(self, inputs, function="main"):
        """Returns the results. Inputs are written in place, and buffers persist."""
        found = re.findall(
            f"part.buffer = {STRING}, part.initial = ([^}}]*)",
            self.functions[function].text,
        )
        buffers = [
            self.state.setdefault(unescape(name), self.literal(initial))
            for name, initial in found
        ]
        with torch.no_grad():
            return self.call(function, [*inputs, *buffers])

    def call(self, function, arguments):
        block = self.functions[function].blocks[0]
        text = self.functions[function].text.partition("function_type = ")[2]
        types = type_list(text.partition(") -> ")[0] + ")")
        arguments = [
            as_value(value) if "vtensor" in declared else value
            for value, declared in zip(arguments, types, strict=True)
        ]
        return self.run_block(block, arguments, {})

    def run_block(self, block, arguments, values):
        values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops[:-1]:
            results = self.run_op(op, [values[x] for x in op.operands], values)
            for name, value, kind in zip(op.results, results, op.types, strict=True):
                check_type(op, value, kind)
                values[name] = value
        return [values[name] for name in block.ops[-1].operands]

    def run_op(self, op, operands, values):
        if op.name in CONSTANTS:
            text = re.search(r'value = ("(?:[^"\\]|\\.)*"|[^ }]+)', op.text)[1]
            return [CONSTANTS[op.name](text)]
        if op.name in GLUE:
            return GLUE[op.name](*operands)
        if op.name in ("torch.vtensor.literal", "torch.tensor.literal"):
            return [self.literal(op.text)]
        if op.name == "torch.prim.NumToTensor.Scalar":
            dtype = DTYPES[TENSOR.fullmatch(op.types[0])[2]]
            return [torch.tensor(operands[0], dtype=dtype)]
        if op.name == "func.call":
            callee = re.search(f"callee = @(?:{STRING}|([^ ,}}]+))", op.text)
            return self.call(callee[1] or callee[2], operands)
        if op.name == "torch.prim.If":
            return self.run_block(op.blocks[0 if operands[0] else 1], [], values)
        if op.name == "torch.prim.Loop":
            limit, goes_on, *carried = operands
            trip = 0
            while goes_on and trip < limit:
                goes_on, *carried = self.run_block(
                    op.blocks[0], [trip, *carried], values
                )
                trip += 1
            return carried
        return as_value(call_aten(op.name, operands))


def generic_text(path, *flags):
    command = ["part-opt", str(path), *flags, *PRINTING]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def load(path, *flags):
    """What part-opt makes of a file."""
    return Module(generic_text(path, *flags))


def assert_matches(actual, expected, tolerance=1e-4):
    """Floats may differ by `tolerance` of the largest finite expected value."""
    actual, limit = torch.as_tensor(actual), 0
    if expected.is_floating_point() and expected.numel():
        largest = expected.double().nan_to_num(0, 0, 0).abs().max().item()
        limit = largest * max(tolerance, 8 * torch.finfo(expected.dtype).eps)
    torch.testing.assert_close(actual, expected, rtol=0, atol=limit, equal_nan=True)


def check(module, answers, tolerance=1e-4):
    """Compares with input_N, output_N, state_NAME and their alt_ twins."""
    arrays = {}
    for name, array in np.load(answers).items():
        tensor = torch.from_numpy(array)
        if name.endswith("_bf16"):  # NumPy has no such dtype
            name, tensor = name.removesuffix("_bf16"), tensor.view(torch.bfloat16)
        arrays[name] = tensor

    def numbered(prefix):
        count = sum(bool(re.fullmatch(prefix + r"_\d+", name)) for name in arrays)
        return [arrays[f"{prefix}_{i}"] for i in range(count)]

    assert numbered("output"), f"{answers} has no outputs"
    for prefix in ["", "alt_"] if "alt_output_0" in arrays else [""]:
        module.state = {}
        outputs = module.run(numbered(prefix + "input"))
        for actual, expected in zip(outputs, numbered(prefix + "output"), strict=True):
            assert_matches(actual, expected, tolerance)
        for name, expected in arrays.items():
            if name.startswith(prefix + "state_"):
                assert_matches(module.state[name.partition("state_")[2]], expected)


if __name__ == "__main__":
    check(load(sys.argv[1], *sys.argv[3:]), sys.argv[2])
