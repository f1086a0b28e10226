"""Compares a program in ExecuTorch's runtime with its model in PyTorch."""

from __future__ import annotations

import copy
import io
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._runtime import as_arguments, call, describe, load

if TYPE_CHECKING:
    from ._compile import Program

# In dB. Rounding alone leaves far more, and a wrong op far less.
QUANTIZED, HALVES, FLOATS = 20, 30, 60


def check(
    program: Program, inputs: Any, method: str, model: Any, min_sqnr: float | None
) -> list[float]:
    describe(program, method)  # refuses an unknown name
    loaded = load(program)
    import torch
    from torch.utils._pytree import tree_leaves, tree_map_only

    got = call(program, loaded.load_method(method), inputs)
    with torch.no_grad():
        arguments = tree_map_only(torch.Tensor, torch.clone, as_arguments(inputs))
        results = tree_leaves(_callable(model, method)(*arguments))
    ops = [row["op"] for row in program.report["op_counts"]]
    is_quantized = any("quantize" in op for op in ops)
    found = []
    # Inputs that the model writes to come first.
    pairs = zip(got[len(got) - len(results) :], results, strict=True)
    for index, pair in enumerate(x for x in pairs if x[1] is not None):
        ours, theirs = map(torch.as_tensor, pair)
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            raise AssertionError(
                f"output {index} is {ours.dtype}{list(ours.shape)}, and the model "
                f"gives {theirs.dtype}{list(theirs.shape)}"
            )
        least = HALVES if theirs.element_size() == 2 else FLOATS
        bound = (QUANTIZED if is_quantized else least) if min_sqnr is None else min_sqnr
        found.append(_sqnr(ours, theirs))
        if found[-1] < bound:
            raise AssertionError(
                f"output {index} has an SQNR of {found[-1]:.1f} dB, below {bound:g}"
            )
    return found


def _callable(model: Any, method: str) -> Any:
    """Returns a copy, whose state may change."""
    import torch

    model = model[method] if isinstance(model, Mapping) else model
    if isinstance(model, bytes | bytearray | memoryview):
        model = io.BytesIO(model)
    if not callable(model):
        try:
            model = torch.export.load(model)
        except Exception as error:
            raise ValueError("PyTorch cannot load the model; give model=") from error
    if isinstance(model, torch.export.ExportedProgram):
        model = model.module()
    return copy.deepcopy(model)


def _sqnr(ours: Any, theirs: Any) -> float:
    """Infinities and NaNs must be the same, and are then left out."""
    import torch

    wide = torch.complex128 if theirs.is_complex() else torch.float64
    ours, theirs = ours.to(wide), theirs.to(wide)
    is_same = (ours == theirs) | (ours.isnan() & theirs.isnan())
    noise = float((ours - theirs)[~is_same].norm())
    signal = float(theirs[theirs.isfinite()].norm())
    if not noise:
        return math.inf
    return 20 * math.log10(signal / noise) if signal / noise > 0 else -math.inf
