"""Asks the partitioner that the adapter replaces what its backend can compile."""

import importlib
import warnings
from collections.abc import Iterator

from executorch.exir.backend.partitioner import DelegationSpec, Partitioner
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

TAG = "delegation_tag"
# By backend: the modules of its partitioner and compile spec, and their classes.
ARM_BACKENDS = {
    "TOSABackend": ("tosa", "TOSAPartitioner", "TosaCompileSpec"),
    "EthosUBackend": ("ethosu", "EthosUPartitioner", "EthosUCompileSpec"),
    "VgfBackend": ("vgf", "VgfPartitioner", "VgfCompileSpec"),
}


def partitioner_for(spec: DelegationSpec) -> Partitioner | None:
    """ExecuTorch's own, for the backends whose compile specs determine it."""
    if spec.backend_id not in ARM_BACKENDS or not spec.compile_specs:
        return None
    folder, partitioner, compile_spec = ARM_BACKENDS[spec.backend_id]
    package = f"executorch.backends.arm.{folder}"
    target = getattr(importlib.import_module(f"{package}.compile_spec"), compile_spec)
    make = getattr(importlib.import_module(f"{package}.partitioner"), partitioner)
    return make(target._from_list(spec.compile_specs))


def all_nodes(program: ExportedProgram) -> Iterator[Node]:
    for module in program.graph_module.modules():
        if isinstance(module, GraphModule):
            yield from module.graph.nodes


def nodes_taken(partitioner: Partitioner, program: ExportedProgram) -> set[Node] | None:
    """Leaves `program` without tags. None, with a warning, if `partitioner` fails."""
    try:
        tags = partitioner.partition(program).partition_tags
        return {node for node in all_nodes(program) if node.meta.get(TAG) in tags}
    except Exception as error:  # any fault of its own, which need not be ours
        warnings.warn(
            f"{type(partitioner).__name__} fails on this program ({error!r}), so "
            "nothing checks that its backend can compile what part-opt takes",
            stacklevel=2,
        )
        return None
    finally:
        for node in all_nodes(program):
            node.meta.pop(TAG, None)
