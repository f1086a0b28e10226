# RUN: %python %s %corpus
"""With the same op list, the partitions and their boundaries are torch.fx's."""

import json
import sys
from pathlib import Path

from part import names, report

corpus = Path(sys.argv[1])
expected = json.loads((corpus / "expected/fx-partitions.json").read_text())
# Their sizes are symbolic, or fx counts a body's operands or the mutated state.
BYTES_DIFFER = {"dynamic_batch", "cond", "while_loop", "kv_cache"}

assert len(expected) >= 24
for model, by_list in expected.items():
    for backend, fx in by_list.items():
        path = corpus / f"models/{model}.core.pt2"
        flag = (
            f"--custom-partition=backend=x ops-file={corpus}/expected/ops-{backend}.txt"
        )
        result = report(path, flag)
        top = [p for p in result["partitions"] if p["parent"] == "main"]
        if model == "cond":  # its branches are regions of main
            names_at_top = {name for names in fx["partitions"] for name in names}
            branches = {n["name"] for n in result["nodes"]} - names_at_top
            top = [p for p in top if not set(names(p)) & branches]
        found = sorted(sorted(names(p)) for p in top)
        assert found == sorted(map(sorted, fx["partitions"])), (model, backend, found)

        if model not in BYTES_DIFFER:
            total = sum(p["input_bytes"] + p["output_bytes"] for p in top)
            assert total == fx["fx_boundary_bytes"], (model, backend, total)

        for blocker in result["blockers"]:
            wider = report(path, f"{flag} ops={blocker['op']}")
            saved = len(result["partitions"]) - len(wider["partitions"])
            assert blocker["partitions_saved"] == saved, (
                model,
                backend,
                blocker,
                saved,
            )
        if "cond" not in model and "loop" not in model and len(top) > 1:
            assert [proof["partitions"] for proof in result["proofs"]] == [len(top)]
