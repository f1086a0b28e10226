"""Saves an Edge program, whose ops do not serialize, as the same graph in ATen."""

import copy
import operator
from pathlib import Path
from typing import Any

import torch
from executorch.exir.delegate import executorch_call_delegate
from executorch.exir.dialects.edge._ops import EdgeOpOverload
from executorch.exir.dim_order_utils import get_memory_format
from torch._export.serde.serialize import _SYM_OPS
from torch._ops import OperatorBase
from torch._subclasses import FakeTensor
from torch.export import ExportedProgram
from torch.fx import Graph, GraphModule, Node

KEPT_METADATA = ("val", "stack_trace", "nn_module_stack", "unbacked_bindings")
DIM_ORDER_OPS = {
    "dim_order_ops._to_dim_order_copy.default": torch.ops.aten._to_copy.default,
    "dim_order_ops._clone_dim_order.default": torch.ops.aten.clone.default,
    "dim_order_ops._empty_dim_order.default": torch.ops.aten.empty.memory_format,
}

# Stands for the call of an earlier partitioner's delegate, and is never run.
torch.library.define(
    "part_executorch::delegate_call", "(Tensor[] tensors, SymInt[] sizes) -> Tensor[]"
)
# Stands for arithmetic on sizes that an archive cannot hold, such as math.ceil.
torch.library.define(
    "part_executorch::size_op", "(Scalar a, Scalar? b=None, Scalar? c=None) -> Scalar"
)


def _is_unsaved_size_op(node: Node) -> bool:
    return (
        isinstance(node.meta.get("val"), torch.SymInt | torch.SymFloat | torch.SymBool)
        and not isinstance(node.target, OperatorBase | EdgeOpOverload)
        and node.target not in (operator.getitem, *_SYM_OPS)
    )


def has_stand_in(node: Node) -> bool:
    """Such a node is another op in the copy, so no backend may take it."""
    return node.target is executorch_call_delegate or _is_unsaved_size_op(node)


def _memory_format(dim_order: list[int] | None) -> Any:
    if dim_order is None:
        return None
    if dim_order == sorted(dim_order):
        return torch.contiguous_format
    return get_memory_format(dim_order)


def _convert_call(node: Node) -> None:
    if isinstance(node.target, EdgeOpOverload):
        node.target = node.target._op
    if target := DIM_ORDER_OPS.get(str(node.target)):
        given: dict[str, Any] = dict(node.kwargs)
        given["memory_format"] = _memory_format(given.get("dim_order"))
        names = {argument.name for argument in target._schema.arguments}
        node.target = target
        node.kwargs = {name: value for name, value in given.items() if name in names}
    elif node.target is executorch_call_delegate:
        lowered, *inputs = node.all_input_nodes
        tensors = [x for x in inputs if isinstance(x.meta["val"], torch.Tensor)]
        node.target = torch.ops.part_executorch.delegate_call.default
        node.args = (tensors, [x for x in inputs if x not in tensors])
        if not lowered.users:
            node.graph.erase_node(lowered)
    elif _is_unsaved_size_op(node):
        node.target = torch.ops.part_executorch.size_op.default
        node.args = tuple(node.all_input_nodes)


def _convert_attribute(node: Node, value: Any) -> None:
    """A branch holds its own constants, for which the archive has no place."""
    if isinstance(value, torch.Tensor):
        node.op, node.target = "call_function", torch.ops.aten.full.default
        node.args = (list(value.shape), value.item() if value.numel() == 1 else 1)
        node.kwargs = {"dtype": value.dtype}


def _copy_module(module: GraphModule, originals: dict[str, Node]) -> GraphModule:
    graph = Graph()
    copies: dict[Node, Node] = {}
    for node in module.graph.nodes:
        new = copies[node] = graph.node_copy(node, copies.__getitem__)
        new.meta = {key: node.meta[key] for key in KEPT_METADATA if key in node.meta}
        new.name = node.name
        if node.op == "get_attr":
            _convert_attribute(new, operator.attrgetter(node.target)(module))
        if new.op == "call_function":
            # Each subgraph has names of its own, but the report has one list.
            while originals.setdefault(new.name, node) is not node:
                new.name += "_"
            _convert_call(new)
    names = dict.fromkeys(node.target for node in graph.find_nodes(op="get_attr"))
    children = {x: _copy_module(module.get_submodule(x), originals) for x in names}
    return GraphModule(children, graph)


def _with_values(weight: Any) -> Any:
    """ExecuTorch hides the weights' values from a partitioner.

    Those that a check may read get ordinary ones: scales of one, and zero points
    and indices of zero.
    """
    if not isinstance(weight, FakeTensor):
        return weight
    if weight.dim() > 1 and weight.dtype != torch.int64:
        return weight
    filled = torch.full(weight.shape, weight.is_floating_point(), dtype=weight.dtype)
    is_parameter = isinstance(weight, torch.nn.Parameter)
    return torch.nn.Parameter(filled, requires_grad=False) if is_parameter else filled


def save_aten_copy(program: ExportedProgram, path: Path) -> dict[str, Node]:
    """Returns the node of `program` that each name in the file stands for."""
    originals: dict[str, Node] = {}
    module = _copy_module(program.graph_module, originals)
    twin = ExportedProgram(
        root=module,
        graph=module.graph,
        graph_signature=copy.deepcopy(program.graph_signature),
        state_dict={k: _with_values(v) for k, v in program.state_dict.items()},
        range_constraints=program.range_constraints,
        module_call_graph=program.module_call_graph,
        constants={k: _with_values(v) for k, v in program.constants.items()},
    )
    torch.export.save(twin, path)
    return {
        name: node
        for name, node in originals.items()
        if node.op == "call_function" and node.target is not operator.getitem
    }
