"""Says how far from PyTorch in f64 a result may be.

PyTorch's error in the model's own dtype is the measure. One run can be exact by luck,
so there are several, and in each the last bits of every inexact number are moved.
Equal numbers move alike, so that a flat row stays flat, and whole numbers stay put.
"""

import contextlib
import random
import re

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

words = str.split
# These pick, move or compare their operands.
EXACT = words("""
    abs neg ceil floor round trunc sign clone cat stack flip roll repeat where
    masked_fill index index_select gather scatter index_put index_fill embedding tril
    triu sort topk constant_pad_nd fill zero full full_like zeros_like ones_like
    scalar_tensor _unsafe_view _to_copy copy lift_fresh eq ne lt le gt ge isnan isinf
    argmax argmin nan_to_num frac signbit
""")
# These too, but which of two zeros they pick is left open.
PICKS = words("""
    relu clamp hardtanh maximum minimum fmax max min amax amin max_pool2d_with_indices
    max_pool3d_with_indices
""")
# These are exact on whole numbers, as long as those are small.
KEEP_WHOLE = words("""
    add sub rsub mul div sum mean cumsum prod cumprod mm bmm mv dot addmm convolution
    pow sqrt reciprocal remainder fmod floor_divide nansum avg_pool2d avg_pool3d
    linalg_vector_norm scatter_add index_add addcmul
""")
# These are a difference of numbers near one, so their error is not relative.
CANCELS = {"gelu", "sin", "cos", "hardswish", "hardsigmoid", "_log_softmax"}
# The same holds for these, with numbers near the largest of their result.
BLENDS = re.compile(r"upsample_(bi|tri|linear)|native_\w+_norm")
# How many times the machine's epsilon a number moves, and the share of the spread of
# the runs that a result may be off by.
STEPS = {torch.float32: 4, torch.float16: 1, torch.bfloat16: 1, torch.float64: 4}
MARGIN = 4


class InF64(TorchDispatchMode):
    def __enter__(self):
        torch.set_default_dtype(torch.float64)
        return super().__enter__()

    def __exit__(self, *details):
        torch.set_default_dtype(torch.float32)
        return super().__exit__(*details)

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        def widen(dtype):
            return torch.float64 if dtype.is_floating_point else dtype

        args, kwargs = tree_map_only(torch.dtype, widen, (args, kwargs or {}))
        return op(*args, **kwargs)


class Jitter(TorchDispatchMode):
    """Also varies what PyTorch leaves open: the sign of a NaN or of a computed zero,
    a cast to an integer that cannot hold the number, and whether the CPU keeps
    subnormal numbers. Half of the runs use PyTorch's other kernel for attention.
    """

    def __init__(self, seed):
        super().__init__()
        self.r, self.flushes = random.Random(seed), seed % 2

    def __enter__(self):
        self.kernel = (
            sdpa_kernel(SDPBackend.MATH) if self.flushes else contextlib.nullcontext()
        )
        self.kernel.__enter__()
        return super().__enter__()

    def __exit__(self, *details):
        self.kernel.__exit__(*details)
        return super().__exit__(*details)

    def directions(self, x):
        bits = x.float().contiguous().view(torch.int32).long()
        mixed = bits * self.r.randrange(1, 2**31, 2) + self.r.randrange(2**62)
        return (mixed >> 29) % 3 - 1

    def noise(self, x):
        return torch.rand(
            x.shape, generator=torch.Generator().manual_seed(self.r.randrange(2**31))
        )

    def moved(self, x, whole_below):
        if not x.is_floating_point():
            return x
        step = STEPS[x.dtype] * torch.finfo(x.dtype).eps
        y = torch.empty_like(x).copy_(x.double() * (1 + step * self.directions(x)))
        stays = ((x == x.round()) & (x.abs() < whole_below)) | ~y.isfinite()
        y = torch.where(stays, x, y)
        return y * (y.abs() >= 2**-126) if self.flushes else y

    def spoil_cast(self, result, source):
        if torch.is_tensor(source) and source.is_floating_point():
            limits, whole = torch.iinfo(result.dtype), source.double().trunc()
            fits = (whole >= limits.min) & (whole <= limits.max)
            choices = torch.tensor([limits.min, limits.max, 0], dtype=result.dtype)
            result.copy_(result.where(fits, choices[(self.noise(result) * 3).long()]))

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name, kwargs = op.overloadpacket.__name__.removesuffix("_"), kwargs or {}
        if op.is_view or torch.Tag.inplace_view in op.tags:
            return op(*args, **kwargs)
        is_exact, whole_below = name in EXACT or name in PICKS, 3
        # Whole products lose bits if they are added to a bias that is not whole.
        tensors = [
            x for x in tree_leaves(args) if torch.is_tensor(x) and x.is_floating_point()
        ]
        is_mixed = name in ("convolution", "addmm") and any(
            x.frac().any() for x in tensors
        )
        if name in KEEP_WHOLE and not is_mixed:
            with contextlib.suppress(RuntimeError, TypeError):
                sizes = tree_map_only(torch.Tensor, absolute, args)
                whole_below = (
                    2**24 if largest(op(*sizes, **kwargs).double()) < 2**24 else 3
                )
        if not is_exact and args:
            moved = tree_map_only(
                torch.Tensor, lambda x: self.moved(x, whole_below), args
            )
            first = args[0].copy_(moved[0]) if op._schema.is_mutable else moved[0]
            args = first, *moved[1:]
        results = op(*args, **kwargs)
        for x in tree_leaves(results):
            if not torch.is_tensor(x) or x.dtype == torch.bool or 0 in x.stride():
                continue
            if x.is_floating_point():
                self.vary(
                    name, x, args[0] if args else None, max(whole_below, 3), is_exact
                )
            elif name in ("_to_copy", "copy", "sum"):
                source = args[name == "copy"]
                self.spoil_cast(x, absolute(source).sum() if name == "sum" else source)
        return results

    def vary(self, name, x, operand, whole_below, is_exact):
        flips = x.isnan()
        if name not in EXACT and name not in ("mul", "div", "reciprocal"):
            flips |= x == 0
        if not is_exact:
            x.copy_(self.moved(x, min(whole_below, 2 / torch.finfo(x.dtype).eps)))
        if name in CANCELS:
            x += self.directions(x) * 2**-22 * (x.abs() < 0.5)
        if BLENDS.match(name):
            # Between two equal pixels a blend need not be flat.
            key = x if "norm" in name else self.noise(x)
            x += self.directions(key) * 2**-21 * largest(x).clamp(min=0.01)
        # PyTorch leaves a residue in the norm of a flat row, which is truly zero.
        if name.endswith("_norm") and BLENDS.match(name) and self.r.random() < 0.25:
            x *= x.abs() > 2**-12
        # For a flat row, this is far below the last bit of its numbers.
        if name in ("var", "std"):
            x += self.noise(x) * (2**-33 * largest(operand)) ** (1 + (name == "var"))
        if (
            name == "prod"
            and self.flushes
            and operand.abs().clamp(min=1).prod().isinf()
        ):
            x.fill_(torch.nan)  # in another order, it overflows before it meets a zero
        if self.r.random() < 0.5:
            x.copy_(torch.where(flips, -x, x))


def largest(x):
    return x.nan_to_num(0, 0, 0).abs().max() if x.numel() else x.new_zeros(())


def absolute(x):
    return x.abs() if x.is_floating_point() else x.clone()


def outliers(got, exact, samples, keeps_whole):
    """Which elements of `got` are further from `exact` than the `samples` explain."""
    step = torch.finfo(got.dtype).eps if got.is_floating_point() else 0
    least = 2 * torch.finfo(got.dtype).tiny if got.is_floating_point() else 0
    runs = torch.stack([exact.double(), *(x.double() for x in samples)])
    most = torch.finfo(got.dtype).max if got.is_floating_point() else torch.inf
    got, exact = got.double(), runs[0]
    is_finite = runs.isfinite().all(0)
    spread = (runs - exact).abs().amax(0)
    usual = spread[is_finite].median() if step and is_finite.any() else 0
    limit = MARGIN * (spread + step * exact.abs()) + usual + least
    if keeps_whole:
        limit = torch.where((spread == 0) & (exact.frac() == 0), 0, limit)
    # Where the runs disagree on whether a number is finite, any of those kinds will do.
    is_special = (runs == got).any(0) | (runs.isnan().any(0) & got.isnan())
    is_special |= runs.isfinite().any(0) & ~got.isnan()
    is_special |= runs.isnan().any(0) & ~runs.isnan().all(0)
    is_special |= (got.abs() > most / 2) & (runs == got * torch.inf).any(0)
    # Between large results of both signs lies a division by zero.
    is_pole = got.isinf() & (runs.amin(0) < -1e3) & (runs.amax(0) > 1e3)
    return ~torch.where(is_finite, ((got - exact).abs() <= limit) | is_pole, is_special)
