"""Hands part-opt's tags to ExecuTorch."""

import functools
import operator
import os
import tempfile
import warnings
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any

from executorch.exir.backend.compile_spec_schema import CompileSpec
from executorch.exir.backend.partitioner import (
    DelegationSpec,
    Partitioner,
    PartitionResult,
)
from executorch.exir.backend.utils import tag_constant_data
from torch._ops import OpOverload
from torch.export import ExportedProgram
from torch.fx import Node

from .aten_copy import has_stand_in, save_aten_copy
from .replaced import TAG, all_nodes, nodes_taken, partitioner_for
from .tool import decide

# The reasons that come from the user's own options.
CHOSEN_REASONS = {"skipped", "too-small", "too-many"}


def _is_q_or_dq(node: Node) -> bool:
    return "quantize_per_" in str(node.target)


class PartOptPartitioner(Partitioner):
    """Lets a part-opt pass choose what one of ExecuTorch's backends compiles.

    Args:
        backend_id: The backend's class name, such as "XnnpackBackend".
        compile_specs: What the backend gets with each partition.
        partition_pass: As on part-opt's command line, without the shell's
            quotes, such as "--arm-partition=tosa-spec=TOSA-1.0+FP".
        keep: Composite ops that the backend compiles whole. Each use is left
            whole if the pass takes it, and is decomposed otherwise.
        replaces: ExecuTorch's partitioner for this backend. Only what it would
            delegate is delegated, and what it keeps whole is kept. For Arm's
            backends it is made from `compile_specs` by default.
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
        replaces: Partitioner | None = None,
        tool: str | os.PathLike[str] = "part-opt",
    ) -> None:
        super().__init__()
        self.delegation_spec = DelegationSpec(backend_id, list(compile_specs))
        self.partition_pass = partition_pass
        self.keep = list(keep)
        self.replaces = replaces or partitioner_for(self.delegation_spec)
        self.tool = os.fspath(tool)
        self.report: dict[str, Any] | None = None

    def _decide(
        self, program: ExportedProgram, allowed: Container[Node] | None = None
    ) -> tuple[dict[Node, str], dict[str, Node], Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "program.pt2"
            nodes = save_aten_copy(program, path)
            skipped = [name for name in nodes if has_stand_in(nodes[name])]
            barred = {
                x for x in nodes if allowed is not None and nodes[x] not in allowed
            }
            decision = decide(self.tool, path, self.partition_pass, skipped, barred)
        tags = {
            nodes[name]: tag for name, tag in decision.tags.items() if name in nodes
        }
        return tags, nodes, decision.report

    def _vouched_for(self, program: ExportedProgram, other: Partitioner) -> set[Node]:
        """The ops that only the user keeps, of which `other` knows nothing."""
        unknown = set(self.keep) - set(other.ops_to_not_decompose(program)[0])
        kept = {
            x for x in all_nodes(program) if getattr(x.target, "_op", None) in unknown
        }
        around = (y for x in kept for y in (*x.all_input_nodes, *x.users))
        return kept | set(filter(_is_q_or_dq, around))

    def _warn_of_misses(self, report: Any, missed: Container[str]) -> None:
        reasons = [
            (op["name"], reason)
            for op in report["host"]
            if op["name"] in missed
            for reason in op.get("refused", {}).values()
        ]
        if reasons and not any(x["code"] in CHOSEN_REASONS for _, x in reasons):
            name, reason = reasons[0]
            warnings.warn(
                f"part-opt leaves {len(reasons)} ops on the host that "
                f"{type(self.replaces).__name__} delegates, such as {name}: "
                f"{reason['message']}. --custom-partition=ops=* takes them too",
                stacklevel=2,
            )

    def partition(self, exported_program: ExportedProgram) -> PartitionResult:
        theirs = allowed = None
        if self.replaces:
            theirs = nodes_taken(self.replaces, exported_program)
            if theirs is not None:
                allowed = theirs | self._vouched_for(exported_program, self.replaces)
        tags, nodes, self.report = self._decide(exported_program, allowed)
        if theirs:
            missed = {x for x, y in nodes.items() if y in theirs and not _is_q_or_dq(y)}
            self._warn_of_misses(self.report, missed)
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

    def transform_for_pre_decomposition(
        self, exported_program: ExportedProgram
    ) -> ExportedProgram:
        """ExecuTorch has this hook since 1.5."""
        if not self.replaces:
            return exported_program
        return self.replaces.transform_for_pre_decomposition(exported_program)

    def ops_to_not_decompose(
        self, ep: ExportedProgram
    ) -> tuple[list[OpOverload], Callable[[Node], bool] | None]:
        @functools.cache
        def taken() -> dict[Node, str]:
            return self._decide(ep)[0]

        theirs, accepts = (
            self.replaces.ops_to_not_decompose(ep) if self.replaces else ([], None)
        )
        kept = list(dict.fromkeys([*self.keep, *theirs]))

        def stays_whole(node: Node) -> bool:
            if node.target not in kept:
                return False
            if accepts and node.target in theirs and not accepts(node):
                return False
            return node in taken()

        return kept, stays_whole if kept else None
