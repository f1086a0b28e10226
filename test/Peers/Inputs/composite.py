"""PyTorch's own verdict on which ops are composite."""

import functools

import torch
from interpret import GLUE, overload
from torch._decomp import decomposition_table


@functools.cache
def is_composite(mlir_name):
    """Whether an op lacks the `core` tag, and PyTorch knows how to split it."""
    if mlir_name in GLUE or not mlir_name.startswith(("torch.aten.", "torch.prims.")):
        return False
    op = overload(mlir_name)
    if not any("Tensor" in str(result.type) for result in op._schema.returns):
        return False  # arithmetic on sizes, or an assertion
    if torch.Tag.core in op.tags:
        return False
    return op.namespace == "prims" or op in decomposition_table or op._can_decompose()


def composite_ops(module, function=None):
    return {op.name for op in module.ops(function) if is_composite(op.name)}
