"""Seeded random programs whose values and sizes are hard to get right."""

import contextlib
import json
import logging
import math
import re
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from random_programs import LARGEST_SIZE, SCOPE, Draw, Source, tensor
from random_statements import DTYPES, FAMILIES, Statement

KINDS = ["static"] * 4 + ["long", "long", "dynamic", "dynamic", "strided", "methods"]
LONG_SIZES = [41, 100, 768, 1000, 3001, 4096, 20000, 70001, 300000]


def flavored(flavor, shape, generator):
    """Floats of one kind, in f64."""

    def noise(sizes=shape):
        return torch.randn(sizes, generator=generator, dtype=torch.float64)

    def one_of(*choices):
        return choices[torch.randint(len(choices), (), generator=generator)]

    def sprinkled(*specials):
        places = torch.randint(len(specials), shape, generator=generator)
        return torch.tensor(specials)[places].where(noise() > one_of(0, 1), noise())

    return {
        "noise": noise,
        "flat": lambda: noise([*shape[:-1], 1][: len(shape)]) * one_of(1, 30),
        "even": lambda: torch.tensor(one_of(1, 0.7, 0.3, 21.3, 7, 0)),
        "offset": lambda: noise() + one_of(100, 1000, -10000),
        "close": lambda: noise() * 1e-4 + one_of(0, 1, 5),
        "zeros": lambda: noise() * (noise() > 0.5),
        "infinite": lambda: sprinkled(*one_of([-math.inf], [math.inf, -math.inf, 0.0])),
        "nan": lambda: sprinkled(math.nan),
        "whole": lambda: (noise() * one_of(2, 10, 50)).round(),
        "mask": lambda: noise() > one_of(-1, 0),
        "wide": lambda: noise() * 10 ** (noise() * 3),
    }[flavor]().expand(shape)


WEIGHT_FLAVORS = ["noise", "noise", "whole", "whole", "mask", "even", "zeros"]
FLAVORS = [*WEIGHT_FLAVORS, "flat", "offset", "close", "infinite", "wide", "nan"]


def harsh_tensor(shape, dtype, seed, low, high, flavor=None, order=None):
    """`flavor` may list the elements. `order` is that of the dims in memory."""
    if isinstance(flavor, list):
        x = torch.tensor(flavor, dtype=getattr(torch, dtype)).reshape(shape)
    elif flavor:
        x = flavored(flavor, shape, torch.Generator().manual_seed(seed))
    else:
        x = tensor(shape, dtype, seed, low, high)
    order = order or list(range(len(shape)))
    return torch.empty_permuted(shape, order, dtype=getattr(torch, dtype)).copy_(x)


@dataclass
class HarshSource(Source):
    """`dynamic` maps inputs to a dim, and its size in a second call."""

    second_method: int = 0  # how many of the lines it runs, if there is one

    def tensors(self, is_alt=False):
        specs = {**self.inputs, **self.buffers}
        for name, (dim, size) in self.dynamic.items() if is_alt else ():
            shape, *rest = specs[name]
            specs[name] = [*shape[:dim], size, *shape[dim + 1 :]], *rest
        return {name: harsh_tensor(*spec) for name, spec in specs.items()}

    def dynamic_shapes(self):
        size = torch.export.Dim.AUTO(min=2, max=LARGEST_SIZE)
        sizes = {name: {dim: size} for name, (dim, _) in self.dynamic.items()}
        return dict.fromkeys(self.inputs) | sizes

    def methods(self):
        lines = self.lines[: self.second_method]
        outputs = [line.partition(" = ")[0] for line in lines[-1:]]
        second = HarshSource(**asdict(self) | {"lines": lines, "outputs": outputs})
        return {"forward": self} | ({"second": second} if lines else {})

    def drop_unused(self):
        super().drop_unused()
        if self.dynamic:
            self.dynamic = {k: v for k, v in self.dynamic.items() if k in self.inputs}


@dataclass
class Saved:
    """A source, whose methods are in STEM.METHOD.pt2."""

    source: HarshSource
    stem: Path
    promises_alt: bool = False  # the export takes the second call

    def model(self, method="forward"):
        return f"{self.stem}.{method}.pt2"


def save(source, stem):
    """None if PyTorch cannot export the source, or changes its results in doing so."""
    saved = Saved(source, stem)
    logging.disable(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
        for name, method in source.methods().items():
            program = method.export()
            torch.export.save(program, saved.model(name))
            assert method.agrees(program, False)
            saved.promises_alt = bool(source.dynamic) and method.agrees(program, True)
        return saved
    return None


class HarshStatement(Statement):
    def scalar(self):
        return self.pick(super().scalar(), super().scalar(), self.pick(41, 0.1, 1e-8))

    def norm(self):
        return super().norm().replace("0.1)", f"{self.pick(1e-5, 1e-12, 0.1)})")

    def jump(self):
        """Ops that make a whole unit of the last bit, or that look for a NaN."""
        x = self.x
        return self.pick(
            f"{x}.{self.word('long int floor ceil trunc')}()",
            f"{x} {self.word('== >= <')} {self.pick(1, 2, 7)}",
            f"{x}.{self.word('isnan isinf isfinite nan_to_num')}()",
            f"{x} != {x}",
        )

    def total(self):
        p, x, d = self.pick, self.x, self.s.index(max(self.s))
        return p(
            f"{x}.{self.word('sum mean')}({p('', d, self.d, self.dims)})",
            f"{x}.{self.word('sum mean var std logsumexp')}({d}, keepdim=True)",
            f"{x}.{self.word('softmax log_softmax cumsum')}({d})",
            f"{x}.abs().{self.word('sqrt rsqrt log')}()",
            f"F.normalize({x}, 2, {d})",
            f"F.layer_norm({x}, {self.s[d:]}, eps={p(1e-5, 1e-12)})",
            f"F.adaptive_avg_pool{p(1, 2)}d({x}, 1)",
        )


class HarshDraw(Draw):
    def __init__(self, seed):
        super().__init__(seed)
        kind = KINDS[seed % 10]
        self.source = HarshSource(kind=kind, is_core=self.r.random() < 0.15)
        self.allows_empty = self.r.random() < 0.1 and kind == "static"
        self.floats = self.pick(*["float32"] * 5, "float16", "float16", "bfloat16")
        self.families = f"{FAMILIES} jump jump total unary product norm".split()
        self.families += ["total"] * 8 * (kind == "long")
        self.families += ["write"] * 4 * (kind == "methods")

    def new(self, shape, dtype, low=-12, high=13):
        assert math.prod(shape) <= 4 * max(LONG_SIZES)
        name = super().new(shape, dtype, low, high)
        is_weight = name.startswith("b")
        table = self.source.buffers if is_weight else self.source.inputs
        flavor = order = None
        if "float" in dtype and low < 0 and self.r.random() < 0.9:
            is_mild = is_weight and self.r.random() < 0.8
            flavor = self.r.choice(WEIGHT_FLAVORS if is_mild else FLAVORS)
        if self.source.kind == "strided" and not is_weight and len(shape) > 1:
            last = [0, *range(2, len(shape)), 1]
            order = self.pick(last, last, self.r.sample(last, len(last)))
        table[name] = (*table[name], flavor, order)
        self.values[name] = harsh_tensor(*table[name])
        return name

    def is_defined(self, text):
        """Otherwise the result depends on which of PyTorch's kernels runs."""
        first, *rest = (self.values[k] for k in re.findall(r"\b[xbv]\d+", text))
        if "conv" in text:  # is padding multiplied by an infinite weight?
            return all(x.isfinite().all() for x in rest)
        memory = first.untyped_storage().data_ptr()
        overlaps = any(x.untyped_storage().data_ptr() == memory for x in rest)
        return not (overlaps and re.search(r"\w_\(", text) and "setitem" not in text)

    def add_line(self):
        source, name = self.source, f"v{len(self.source.lines)}"
        made = [k for k in self.values if k.startswith("v")] or ["x0"]
        x = self.pick(made[-1], made[-1], self.pick(*made), self.pick(*self.values))
        text = getattr(HarshStatement(self, x), self.pick(*self.families))()
        # On the meta device, a result that is too large costs nothing.
        most = 4 * max(LONG_SIZES) if source.kind == "long" else 4000
        if source.kind == "long":
            assert not re.search("unbind|split", text)  # too many results to save
            shapes = {k: v.to("meta") for k, v in self.values.items()}
            assert eval(text, dict(SCOPE), shapes).numel() <= most
        assert self.is_defined(text)
        lines = [*source.lines, f"{name} = {text}"]
        if source.kind == "methods":
            source.replay(lines * 3)
        for is_alt in range(1 + bool(source.dynamic)):
            value = source.replay(lines, is_alt)[name]
            assert value.dim() <= 6 and value.numel() <= most
            assert value.numel() or self.allows_empty or is_alt
        assert not value.isnan().any() or self.r.random() < 0.4
        source.lines = lines

    def add_inputs(self):
        source, kind = self.source, self.source.kind
        shape = self.shape(self.pick(4, 4, 3, 5) if kind == "strided" else None)
        dtype = self.pick(self.floats, self.floats, self.floats, self.pick(*DTYPES))
        if kind == "long":
            shape = [self.pick(1, 1, 2) for _ in range(self.pick(0, 1, 1, 2))]
            shape.insert(self.pick(len(shape), 0), self.pick(*LONG_SIZES))
            dtype = self.floats
        if kind == "dynamic":
            shape = shape or [2]
            dim = self.pick(0, self.r.randrange(len(shape)))
            shape[dim], size = self.r.randint(2, 8), self.pick(0, 1, *range(2, 10))
            source.dynamic = {"x0": [dim, size]}
        self.new(shape, dtype)
        if kind == "dynamic" and self.r.random() < 0.5:
            source.inputs["x1"] = (shape, dtype, 1, *source.inputs["x0"][3:])
            source.dynamic["x1"] = [dim, self.pick(size, 1, self.r.randint(0, 9))]
            source.lines = [
                "v0 = " + self.pick("x0 + x1", "x1 * x0", f"torch.cat([x0, x1], {dim})")
            ]
            try:
                source.replay(source.lines, True)
            except RuntimeError:
                source.dynamic["x1"][1] = 1

    def program(self):
        source = self.source
        self.add_inputs()
        count = self.r.randint(2, 5 if source.kind == "long" else 10)
        for _ in range(300):
            source.drop_unused()
            self.values = source.replay(source.lines)
            if len(source.lines) == count:
                break
            # PyTorch is the judge of what is a program.
            with contextlib.suppress(Exception):
                self.add_line()
        source.drop_unused()
        self.choose_outputs()
        if source.kind == "methods" and source.lines:
            source.second_method = self.r.randint(1, len(source.lines))
        return source


def saved_program(seed, folder):
    """Draws and saves a program, unless the folder has it. None as for `save`."""
    stem = Path(folder) / f"h{seed}"
    record = stem.with_suffix(".json")
    if not record.exists():
        stem.parent.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            saved = save(HarshDraw(seed).program(), stem)
        fields = saved and [asdict(saved.source), saved.promises_alt]
        record.write_text(json.dumps(fields))
    fields = json.loads(record.read_text())
    return fields and Saved(HarshSource(**fields[0]), stem, fields[1])
