# RUN: %python %s
"""Nothing recurses on the depth of a graph: a long one runs on a small stack."""

import resource

from part import report

COUNT = 40_000
lines = ["func.func @main(%v0: f32) -> f32 {"]
for i in range(1, COUNT + 1):
    op = "math.atan2" if i % 20 == 0 else "arith.addf"
    lines.append(f"%v{i} = {op} %v{i - 1}, %v{max(i - 7, 0)} : f32")
lines += [f"return %v{COUNT} : f32", "}"]

resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
result = report("--custom-partition=ops=arith.*", text="\n".join(lines))
assert len(result["partitions"]) == COUNT // 20
assert result["blockers"][0]["partitions_saved"] == COUNT // 20 - 1
