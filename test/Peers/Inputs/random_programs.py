"""Seeded random PyTorch programs, for differential tests.

usage: random_programs.py FOLDER FIRST_SEED COUNT

A statement is drawn as text, and kept if eager PyTorch runs it. Of ten seeds, six
give static programs, two give a dynamic size, and two are quantized.
"""

import contextlib
import json
import logging
import math
import random
import re
import sys
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed  # defines the q and dq ops
from random_statements import DTYPES, FAMILIES, Statement

KINDS = ["static"] * 6 + ["dynamic"] * 2 + ["quantized"] * 2
LARGEST_SIZE = 16
INPUT_STEP, WEIGHT_STEP = 0.0247, 0.03125


def tensor(shape, dtype="float32", seed=0, low=-12, high=13):
    """Small multiples of a quarter, so that ties and exact sums are common."""
    generator = torch.Generator().manual_seed(seed)
    low = 0 if dtype == "uint8" else low
    steps = torch.randint(low, high, tuple(shape), generator=generator)
    if dtype == "bool":
        return steps > 0
    return (steps / 4 if "float" in dtype else steps).to(getattr(torch, dtype))


def fq(x, scale, zero_point=0, dtype=torch.int8):
    """A q and a dq."""
    grid = scale, zero_point, torch.iinfo(dtype).min, torch.iinfo(dtype).max, dtype
    ops = torch.ops.quantized_decomposed
    return ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *grid), *grid)


SCOPE = {"torch": torch, "F": torch.nn.functional, "math": math, "fq": fq}


@dataclass
class Source:
    """`inputs` and `buffers` map names to the arguments of `tensor`."""

    inputs: dict = field(default_factory=dict)
    buffers: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    kind: str = "static"
    is_core: bool = False  # is decomposed to Core ATen before it is saved
    dynamic: list | None = None  # a dim of x0, and its size in a second call
    steps: dict = field(default_factory=dict)  # the scales of quantized values

    def tensors(self, is_alt=False):
        specs = {**self.inputs, **self.buffers}
        if is_alt:
            (dim, size), (shape, *rest) = self.dynamic, specs["x0"]
            specs["x0"] = [*shape[:dim], size, *shape[dim + 1 :]], *rest
        return {name: tensor(*spec) for name, spec in specs.items()}

    def replay(self, lines, is_alt=False):
        values = self.tensors(is_alt)
        exec("\n".join(lines), dict(SCOPE), values)
        return values

    def build(self, is_alt=False):
        """A new module, and its arguments."""
        body = [f"{name} = self.{name}" for name in self.buffers] + self.lines
        body.append(f"return ({', '.join(self.outputs)},)")
        scope, values = dict(SCOPE), self.tensors(is_alt)
        header = f"def forward(self, {', '.join(self.inputs)}):"
        exec("\n    ".join([header, *body]), scope)
        module = type("M", (torch.nn.Module,), {"forward": scope["forward"]})()
        for name in self.buffers:
            module.register_buffer(name, values[name])
        return module, tuple(values[name] for name in self.inputs)

    def arrays(self, is_alt=False):
        """One eager call, under the names that part-run gives its tensors."""
        (module, arguments), before = self.build(is_alt), self.tensors(is_alt)
        arrays = {f"output_{i}": x for i, x in enumerate(module(*arguments))}
        for i, name in enumerate(self.inputs):
            arrays[f"input_{i}"] = before[name]
            if not torch.equal(arguments[i], before[name]):
                arrays[f"state_input_{i}"] = arguments[i]
        for name, buffer in module.named_buffers():
            if not torch.equal(buffer, before[name]):
                arrays[f"state_{name}"] = buffer
        return {"alt_" * is_alt + k: x.contiguous().numpy() for k, x in arrays.items()}

    def dynamic_shapes(self):
        size = torch.export.Dim.AUTO(min=2, max=LARGEST_SIZE)
        return dict.fromkeys(self.inputs) | {"x0": {self.dynamic[0]: size}}

    def drop_unused(self):
        words = {"x0", *re.findall(r"\w+", " ".join(self.lines))}
        for table in (self.inputs, self.buffers):
            for name in table.keys() - words:
                del table[name]

    def export(self):
        shapes = self.dynamic_shapes() if self.dynamic else None
        program = torch.export.export(*self.build(), dynamic_shapes=shapes)
        return program.run_decompositions() if self.is_core else program

    def agrees(self, program, is_alt):
        """Whether the exported program takes a call, and gives the eager results."""
        module, first = program.module(), self.tensors()
        try:
            with torch.no_grad():
                for name, buffer in module.named_buffers():
                    if name in self.buffers:
                        buffer.copy_(first[name])
            eager, arguments = self.build(is_alt)
            twins = self.build(is_alt)[1]
            got = [*module(*twins), *twins, *map(module.get_buffer, self.buffers)]
            wanted = [*eager(*arguments), *arguments, *eager.buffers()]
            torch.testing.assert_close(got, wanted, equal_nan=True)
        except Exception:
            return False
        return True

    def save(self, stem):
        """Writes .pt2, .npz and .json, or raises if PyTorch cannot export it right."""
        program, path = self.export(), Path(f"{stem}.pt2")
        torch.export.save(program, path)
        if not self.agrees(program, False):
            path.unlink()
            raise RuntimeError("the export disagrees with eager PyTorch")
        arrays = self.arrays()
        # The export may have narrowed the range of the size.
        if self.dynamic and self.agrees(program, True):
            arrays |= self.arrays(True)
        np.savez(f"{stem}.npz", **arrays)
        Path(f"{stem}.json").write_text(json.dumps(asdict(self)))
        return path


class Draw:
    def __init__(self, seed):
        self.r, self.values = random.Random(seed), {}
        self.source = Source(kind=KINDS[seed % 10], is_core=self.r.random() < 0.2)
        self.allows_empty = self.r.random() < 0.12 and self.source.kind == "static"
        self.steps_dtype = self.pick("torch.int8", "torch.int8", "torch.int16")

    def pick(self, *choices):
        return self.r.choice(choices)

    def shape(self, rank=None):
        if rank is None:
            rank = self.pick(0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6)
        sizes = [1, 2, 3, 4, 5, 6, 7] if rank < 5 else [1, 2, 3, 4]
        return [self.r.choice(sizes + [0] * self.allows_empty) for _ in range(rank)]

    def new(self, shape, dtype, low=-12, high=13):
        source = self.source
        is_buffer = source.inputs and self.r.random() < 0.6
        table, letter = (source.buffers, "b") if is_buffer else (source.inputs, "x")
        name = f"{letter}{max((int(k[1:]) + 1 for k in table), default=0)}"
        if source.kind == "quantized" and dtype == "float16":
            dtype = "float32"
        table[name] = (list(shape), dtype, self.r.randrange(999), low, high)
        self.values[name] = tensor(*table[name])
        return name

    def other(self, shape, dtype=None, is_exact=False):
        """A tensor that broadcasts with the shape or, if `is_exact`, to it."""

        def fits(x):
            pairs = zip(reversed(x.shape), reversed(shape), strict=False)
            return (
                all(a in (1, b) or (b == 1 and not is_exact) for a, b in pairs)
                and not (is_exact and x.dim() > len(shape))
                and dtype in (None, str(x.dtype).removeprefix("torch."))
            )

        old = [name for name, x in self.values.items() if fits(x)]
        if old and self.r.random() < 0.5:
            return self.r.choice(old)
        dropped = self.r.randint(0, len(shape)) * self.pick(0, 1)
        sizes = [self.pick(n, n, 1) for n in shape[dropped:]]
        return self.new(sizes, dtype or self.r.choice(DTYPES))

    def bracket(self, name, text):
        """Quantizes the float operands of `text`, but for a bias, and its result."""

        def operand(match):
            x, is_weight = self.values[match[0]], match[0].startswith("b")
            is_bias = is_weight and x.dim() == 1 and re.search("conv|linear", text)
            if is_bias or not x.is_floating_point():
                return match[0]
            dtype = "torch.int8" if is_weight else self.steps_dtype
            return f"fq({match[0]}, {WEIGHT_STEP if is_weight else INPUT_STEP}, 0, {dtype})"

        assert "__setitem__" not in text
        text = re.sub(r"\b[xb]\d+\b", operand, text)
        value = eval(text, dict(SCOPE), self.values)
        if not value.is_floating_point():
            return text
        assert value.dtype == torch.float32 and value.isfinite().all()
        low, high = min(float(value.min()), 0), max(float(value.max()), 0)
        is_byte = self.steps_dtype == "torch.int8"
        scale = (high - low) / 255 if is_byte else max(-low, high) / 32767
        scale = self.source.steps[name] = float(np.float32(max(scale, 2**-12)))
        zero_point = round(-128 - low / scale) if is_byte else 0
        return f"fq({text}, {scale}, {zero_point}, {self.steps_dtype})"

    def add_line(self):
        """Raises if the statement that is drawn will not do."""
        source, families = self.source, FAMILIES.split()
        name = f"v{len(source.lines)}"
        made = [k for k in self.values if k.startswith("v")] or ["x0"]
        x = self.pick(made[-1], made[-1], self.pick(*made), self.pick(*self.values))
        if source.kind == "quantized":
            families = [family for family in families if family != "write"]
        text = getattr(Statement(self, x), self.pick(*families))()
        if source.kind == "quantized":
            source.steps.pop(name, None)
            text = self.bracket(name, text)
        lines = [*source.lines, f"{name} = {text}"]
        for is_alt in range(1 + bool(source.dynamic)):
            value = source.replay(lines, is_alt)[name]
            assert value.dim() <= 6 and value.numel() <= 4000
            assert value.numel() or self.allows_empty
        is_moderate = not value.is_floating_point() or (value.abs() < 3e4).all()
        assert is_moderate or self.r.random() < 0.1
        source.lines = lines

    def program(self):
        source, shape = self.source, self.shape()
        if source.kind == "dynamic":
            shape = shape or [2]
            dim = self.pick(0, self.r.randrange(len(shape)))
            shape[dim], size = self.r.sample(range(2, 9), 2)
            source.dynamic = [dim, size]
        self.new(shape, "float32" if source.kind == "quantized" else self.pick(*DTYPES))
        count = self.r.randint(3, 15)
        for _ in range(400):
            if len(source.lines) == count:
                break
            # PyTorch is the judge of what is a program.
            with contextlib.suppress(Exception):
                self.add_line()
            source.drop_unused()
            self.values = source.replay(source.lines)
        self.choose_outputs()
        return source

    def choose_outputs(self):
        source = self.source
        # With every value an output, the first mismatch names the op. With only
        # the unused ones, the ops between them can be fused.
        gives_all = source.kind == "quantized" or self.r.random() < 0.5
        used = re.findall(r"\w+", " ".join(x.partition("=")[2] for x in source.lines))
        names = [f"v{i}" for i in range(len(source.lines))]
        source.outputs = [name for name in names if gives_all or name not in used]


def save_program(seed, folder):
    """Writes rSEED.pt2, .npz and .json, unless they are there, and gives the first.

    None if PyTorch cannot export the program, or changes its results in doing so.
    """
    stem = Path(folder) / f"r{seed}"
    if stem.with_suffix(".json").exists():
        return stem.with_suffix(".pt2")
    if stem.with_suffix(".dropped").exists():
        return None
    stem.parent.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        source = Draw(seed).program()
        try:
            return source.save(stem)
        except Exception as error:
            stem.with_suffix(".pt2").unlink(missing_ok=True)
            stem.with_suffix(".dropped").write_text(repr(error))
            return None


def load_source(path):
    return Source(**json.loads(Path(path).with_suffix(".json").read_text()))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    first, count = map(int, sys.argv[2:])
    for seed in range(first, first + count):
        save_program(seed, sys.argv[1])
