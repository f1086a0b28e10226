# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Each kernel and each substitute in ExecuTorch's runtime, against PyTorch.

The calls are the samples of PyTorch's own op tests. Each is a method, once with
static sizes and, for float32, once more with dynamic ones. Further arguments limit
the run to the ops whose names hold one of them.
"""

import random
import re
import sys
import warnings
from pathlib import Path

import pins
import torch
from host_cases import host_cases, resized_by
from op_calls import programs_for, sampled_cases, written_cases
from op_tables import kernel_ops, substituted_ops
from pte_check import check
from tosa_check import has_numbers

QUOTAS = {
    torch.float32: 10,
    torch.float64: 1,
    torch.float16: 1,
    torch.int32: 2,
    torch.uint8: 1,
    torch.bool: 1,
}
# features.py has these: they are random, or complex, or take a number.
UNSAMPLED = re.compile(r"empty|dropout|_fft_|_conj_|view_as_real|complex|NumToTensor")


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    folder, words = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    wanted = kernel_ops() | substituted_ops()
    wanted = {op for op in wanted if any(word in op for word in words or [""])}
    wanted = {op for op in wanted if not op.startswith("aten.rand")}
    sampled = {x: list(sampled_cases(wanted, x, n)) for x, n in QUOTAS.items()}
    written = [x for x in [*written_cases(), *host_cases()] if str(x.op) in wanted]
    # The docs say that factors that leave a size as it is are right only on static sizes.
    idle = [x for x in resized_by(1.1, 2.1) if str(x.op) in wanted]
    problems = []
    static = check(
        folder, programs_for(sum(sampled.values(), written + idle)), False, problems
    )
    dynamic = check(
        folder, programs_for(sampled[torch.float32][::2] + written), True, problems
    )
    checked = {x.ops[0] for x in static if has_numbers(y.tensor for y in x.outputs)}
    unchecked = [op for op in wanted - checked if not UNSAMPLED.search(op)]
    problems += [f"no numbers of {op} were checked" for op in unchecked]
    print(*sorted(problems), sep="\n")
    assert not problems
    if not words:
        pins.check("programs", {"static": len(static), "dynamic": len(dynamic)})


if __name__ == "__main__":
    main()
