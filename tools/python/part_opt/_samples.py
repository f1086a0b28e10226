"""Saves sample inputs as the folder that the quantizer reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def save_samples(samples: object, model: object, folder: Path) -> None:
    """`samples` has an iterable for each method if `model` has several."""
    if isinstance(model, Mapping) and isinstance(samples, Mapping):
        calls = [(f"{name}.", model.get(name), x) for name, x in samples.items()]
    else:
        calls = [("", model, samples)]
    import numpy as np

    folder.mkdir()
    count = 0
    for prefix, program, given in calls:
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise TypeError(
                "calibration is a path or an iterable of inputs, not "
                f"{type(given).__name__}"
            )
        for sample in given:
            inputs = enumerate(_inputs(sample, program))
            arrays = {f"{prefix}input_{i}": _array(x) for i, x in inputs}
            np.savez(folder / f"{count}.npz", **arrays)
            count += 1
    if not count:
        raise ValueError("calibration has no samples")


def _inputs(sample: object, program: object) -> list[Any]:
    """An ExportedProgram tells the order of named inputs, and which are labels."""
    signature = getattr(program, "graph_signature", None)
    names = [x for x in getattr(signature, "user_inputs", ()) if isinstance(x, str)]
    if isinstance(sample, Mapping) and names and all(x in sample for x in names):
        return [sample[name] for name in names]
    leaves = _leaves(sample)
    if not names:
        return leaves
    # Export fixes a number, a string or None, which then is no input.
    return [x for x in leaves if hasattr(x, "shape")][: len(names)]


def _leaves(value: object) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [value]


def _array(value: Any) -> Any:
    if not hasattr(value, "detach"):
        return value
    value = value.detach().cpu()
    return (value.float() if value.is_floating_point() else value).numpy()
