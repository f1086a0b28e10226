"""Loads a program in ExecuTorch's runtime, which the package does not depend on."""

from __future__ import annotations

import importlib
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._compile import Program


def describe(program: Program, method: str) -> dict[str, Any]:
    """Returns the report's entry for a method."""
    methods = {x["name"]: x for x in program.report["program"]["methods"]}
    if method not in methods:
        raise ValueError(f"there is no method {method!r}, only {', '.join(methods)}")
    return dict(methods[method])


def load(program: Program, **options: object) -> Any:
    try:
        runtime = importlib.import_module("executorch.runtime")
    except ImportError as error:
        raise ImportError("running a program needs `pip install executorch`") from error
    libraries = program.report["program"]["kernel_libraries"]
    if any(library["name"] == "quantized" for library in libraries):
        importlib.import_module("executorch.kernels.quantized")
    return runtime.Runtime.get().load_program(program.buffer, **options)


def as_arguments(inputs: Any) -> tuple[Any, ...]:
    import numpy
    import torch
    from torch.utils._pytree import tree_map_only

    given = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    return tuple(tree_map_only(numpy.ndarray, torch.tensor, given))


def call(program: Program, method: Any, inputs: Any) -> list[Any]:
    """The runtime's own error is only a code, so this adds what may be at fault."""
    given = _flatten(program, method.metadata.name(), inputs)
    try:
        return list(method.execute(given))
    except RuntimeError as error:
        shown = [
            f"{x.dtype}{list(x.shape)}" if hasattr(x, "shape") else repr(x)
            for x in given
        ]
        wanted = re.findall(
            r"sizes=(\[.*?\]), dtype=(\w+)",
            str(method.metadata).split("num_outputs")[0],
        )
        raise RuntimeError(
            f"{error}; it got {', '.join(shown)}, and its tensors are "
            f"{', '.join(dtype + sizes for sizes, dtype in wanted)}, with any dynamic "
            "size at its largest. A call must also keep within the export's guards"
        ) from None


def _flatten(program: Program, method: str, inputs: Any) -> list[Any]:
    """Copies each tensor into the order of memory that the method declares."""
    import torch
    from torch.utils._pytree import tree_leaves

    leaves = tree_leaves(as_arguments(inputs))
    last = describe(program, method)["channels_last_inputs"]
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    for i, x in enumerate(leaves):
        if isinstance(x, torch.Tensor):
            order = formats.get(x.dim()) if i in last else None
            copy = torch.empty(x.shape, dtype=x.dtype, memory_format=order)
            leaves[i] = copy.copy_(x.detach())
    return list(leaves)
