"""Hands part-opt's tags to ExecuTorch."""

import functools
import operator
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from executorch.exir.backend.compile_spec_schema import CompileSpec
from executorch.exir.backend.partitioner import (
    DelegationSpec,
    Partitioner,
    PartitionResult,
)
from executorch.exir.backend.utils import tag_constant_data
from executorch.exir.delegate import executorch_call_delegate
from torch._ops import OpOverload
from torch.export import ExportedProgram
from torch.fx import Node

from .aten_copy import save_aten_copy
from .tool import decide

TAG = "delegation_tag"


class PartOptPartitioner(Partitioner):
    """Lets a part-opt pass choose what one of ExecuTorch's backends compiles.

    Args:
        backend_id: The backend's class name, such as "XnnpackBackend".
        compile_specs: What the backend gets with each partition.
        partition_pass: As on part-opt's command line, without the shell's
            quotes, such as "--arm-partition=tosa-spec=TOSA-1.0+FP".
        keep: Composite ops that the backend compiles whole. Each use is left
            whole if the pass takes it, and is decomposed otherwise.
        tool: The path of part-opt, if it is not on PATH.

    After partitioning, `report` holds part-opt's JSON report.
    """

    def __init__(
        self,
        backend_id: str,
        compile_specs: Sequence[CompileSpec],
        partition_pass: str,
        *,
        keep: Sequence[OpOverload] = (),
        tool: str | os.PathLike[str] = "part-opt",
    ) -> None:
        super().__init__()
        self.delegation_spec = DelegationSpec(backend_id, list(compile_specs))
        self.partition_pass = partition_pass
        self.keep = list(keep)
        self.tool = os.fspath(tool)
        self.report: dict[str, Any] | None = None

    def _decide(self, program: ExportedProgram) -> tuple[dict[Node, str], Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "program.pt2"
            nodes = save_aten_copy(program, path)
            calls = [x for x in nodes if nodes[x].target is executorch_call_delegate]
            decision = decide(self.tool, path, self.partition_pass, calls)
        tags = {
            nodes[name]: tag for name, tag in decision.tags.items() if name in nodes
        }
        return tags, decision.report

    def partition(self, exported_program: ExportedProgram) -> PartitionResult:
        tags, self.report = self._decide(exported_program)
        for node, tag in tags.items():
            node.meta[TAG] = tag
            for user in node.users:
                if user.target is operator.getitem:
                    user.meta[TAG] = tag
        tag_constant_data(exported_program)
        # That takes a buffer for a constant unless its own user is the new value.
        signature = exported_program.graph_signature
        written = set(signature.buffers_to_mutate.values())
        for node in exported_program.graph.find_nodes(op="placeholder"):
            if signature.inputs_to_buffers.get(node.name) in written:
                node.meta.pop(TAG, None)
        specs = dict.fromkeys(tags.values(), self.delegation_spec)
        return PartitionResult(exported_program, specs)

    def ops_to_not_decompose(
        self, ep: ExportedProgram
    ) -> tuple[list[OpOverload], Callable[[Node], bool] | None]:
        @functools.cache
        def taken() -> dict[Node, str]:
            return self._decide(ep)[0]

        return self.keep, (lambda node: node in taken()) if self.keep else None
