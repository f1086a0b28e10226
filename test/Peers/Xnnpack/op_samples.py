# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Each row of XNNPACK's in ExecuTorch's runtime, on PyTorch's own op samples.

A call is tried with inputs alone, with weights after the first, and with dynamic
sizes. Further arguments limit the run to the ops whose names hold one of them.
"""

import random
import re
import sys
import warnings
from pathlib import Path

import pins
import torch
from extra_cases import each
from host_cases import windows
from op_calls import programs_for, sampled_cases
from op_tables import xnnpack_ops
from pte_check import check

# quantized.py has the first two, and Device/fast_forms.py has constant masks.
UNSAMPLED = re.compile(r"quantize|qparams|where")
rand = torch.randn


def written_cases():
    x = rand(2, 4, 6, 6)
    yield from windows()
    yield from each("conv1d", x[0], rand(3, 6, 2), rand(3), [2], [1])
    yield from each("conv2d", x, rand(8, 1, 3, 2), None, [1, 2], [1, 0], [2, 1], 4)
    yield from each("upsample_nearest2d.vec", x, None, [2.0, 3.0])
    for corners in False, True:
        yield from each("upsample_bilinear2d.vec", x, [9, 4], corners, None)
    for ceil, counts in (False, False), (True, False), (False, True), (True, True):
        yield from each("avg_pool2d", x, [3, 2], [2, 2], [1, 1], ceil, counts)
        yield from each("max_pool2d", x, [3, 2], [2, 3], [1, 1], [1, 1], ceil)
    yield from each("add.Scalar sub.Scalar rsub.Scalar mul.Scalar div.Scalar", x, 3)
    yield from each("rsub.Tensor", x, rand(6), alpha=2)
    yield from each("_unsafe_view reshape", x, [8, 36])
    yield from each("squeeze.dims", x[:1], [0, 1])
    yield from each("alias relu6 mean max min", x)
    yield from each("_softmax", x, 1, False)
    yield from each("sum.dim_IntList", x, [1, 3])
    yield from each("clamp", x, -0.5, 1)
    yield from each("softplus", x, 2)
    window = [2, 1], [0, 0], [1, 1]
    for transposed, groups in (False, 1), (False, 4), (True, 1):
        weights = rand(4, 4 // groups, 2, 2).half(), rand(4).half()
        yield from each(
            "convolution", x.half(), *weights, *window, transposed, [0, 0], groups
        )
    for exponent in 2, 3, -1, 0.5, -0.5:
        yield from each("pow.Tensor_Scalar", x.abs(), exponent)
    statistics = rand(4), rand(4), rand(4), rand(4).abs()
    yield from each("batch_norm", x, *statistics, False, 0.1, 0.1, False)
    yield from each("_native_batch_norm_legit_no_training", x, *statistics, 0.1, 0.1)
    yield from each("native_group_norm", x, rand(4), rand(4), 2, 4, 36, 2, 0.1)


def first_results(programs):
    for program in programs:
        # XNNPACK's extremes lose a NaN, and no program trains.
        if any(x.tensor.isnan().any() for x in program.inputs) or re.match(
            r"aten.batch_norm.*True, [^A-Z]*True", program.description
        ):
            continue
        is_split = "split" in program.ops[0]
        program.outputs = program.outputs if is_split else program.outputs[:1]
        yield program


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    folder, words = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {op for op in xnnpack_ops() if not UNSAMPLED.search(op)}
    wanted = {op for op in wanted if any(word in op for word in words or [""])}
    single = [x for x in written_cases() if str(x.op) in wanted]
    single += sampled_cases(wanted, torch.float32, 8)
    half = list(sampled_cases(wanted, torch.float16, 2))
    problems, counts, checked = [], {}, set()
    for name, cases, most_inputs in [
        ("inputs", single + half, 99),
        ("weights", single + half, 1),
        ("dynamic", single, 99),
    ]:
        programs = first_results(programs_for(cases, most_inputs))
        right = check(
            folder, programs, name == "dynamic", problems, "--xnnpack-partition"
        )
        counts[name] = sum(bool(x.is_delegated) for x in right)
        checked |= {x.ops[0] for x in right if x.is_delegated}
    # Alone, a view or a cast is not worth a call. The random programs have them among others.
    views = r"view|reshape|expand|flatten|squeeze|alias|clone|_to_copy"
    problems += [f"{x} never ran" for x in wanted - checked if not re.search(views, x)]
    print(counts, *sorted(problems), sep="\n")
    assert not problems
    if not words:
        pins.check("xnnpack", counts)


if __name__ == "__main__":
    main()
