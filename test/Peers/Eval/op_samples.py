# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""The interpreter against PyTorch, on the samples of its own op tests.

Each op that has a kernel, or that TOSA takes, runs with static types. Then some
run again with every size dynamic. Further arguments limit the run to the ops whose
names hold one of them.
"""

import random
import re
import sys
import warnings
from pathlib import Path

import pins
import torch
from extra_cases import each
from host_cases import host_cases, overload, resized_by
from op_calls import programs_for, sampled_cases, written_cases
from op_cases import make_case
from op_tables import interpreted_ops, lowered_ops
from program import function_text, load_arrays, save_arrays
from tosa_check import difference, has_numbers, run

BATCH = 200
QUOTAS = {
    torch.float32: 24,
    torch.float64: 2,
    torch.float16: 2,
    torch.bfloat16: 1,
    torch.int64: 4,
    torch.int8: 2,
    torch.uint8: 2,
    torch.bool: 2,
}
# What the docs say that part-run refuses.
LIMITS = re.compile(
    r"upsample_(bi|tri)?(linear|cubic).*ui8|gives random numbers|would update its statistics"
)
# These give no tensor, or one with no defined numbers. The main suite has them.
UNSAMPLED = re.compile(
    r"empty|_assert|\.item|_local_scalar|Implicit|\.(Int|Float|Bool)\."
)


def rare_cases():
    """For the kernels that no other case reaches."""
    x, n = torch.randn(3, 4), torch.tensor([[0, 44, 200]])
    for name in "__and__", "__or__", "__xor__":
        yield from each(f"{name}.Scalar", n, 6)
        yield from each(f"{name}.Tensor", n, n.T)
    yield from each("contiguous lift_fresh_copy", x)
    yield from each("fill.Tensor", x, torch.tensor(2))
    yield from each("to.other", x, n)
    yield from each("where.Scalar", x > 0, 1.5, 2)
    yield from each("where.ScalarOther", x > 0, x, 2)
    yield from each("where.ScalarSelf", x > 0, 2, x)
    for name in "per_token", "per_token_asymmetric":
        yield make_case(overload(f"choose_qparams_{name}.default"), x, torch.int8)
    yield make_case(
        overload("_choose_qparams_per_token_asymmetric_impl.default"), x, torch.int8
    )
    for grid in (-128, 127, 1e-7, torch.int8), (0, 255, 1e-7, torch.uint8):
        yield make_case(overload("choose_qparams_symmetric.tensor"), x, *grid)
    yield make_case(overload("convert_element_type.no_fuse"), x, torch.float16)
    grid = *map(torch.tensor, (0.02, 3, -100, 99)), torch.int8
    yield make_case(overload("quantize_per_tensor.tensor2"), x, *grid)
    yield make_case(overload("dequantize_per_tensor.tensor2"), n.to(torch.int8), *grid)


def large_cases():
    """These span several blocks of a product, and several chunks of a loop."""
    for rows, depth, columns in (1, 700, 401), (401, 515, 131), (7, 3, 300):
        a, b = torch.randn(rows, depth), torch.randn(depth, columns)
        yield from each("mm", a, b)
        yield from each("mm", a.double(), b.double())
        yield from each("mm", (a * 99).long(), (b * 99).long())
        yield from each("linear", a, b.T.contiguous(), b[0])
        yield from each("add.Tensor", b.half(), b[:, :1])
    x = torch.randn(2, 60, 19, 23)
    for groups, stride in (1, 1), (3, 2), (60, 1), (60, 2):
        weight = torch.randn(120, 60 // groups, 3, 4)
        window = [stride] * 2, [1, 2], [2, 1]
        yield from each("conv2d", x, weight, torch.randn(120), *window, groups)


def compute(folder, programs, is_dynamic):
    text = function_text("@main", programs)
    if is_dynamic:
        text = re.sub(
            r"(?<=vtensor<\[)[\d,]+", lambda m: re.sub(r"\d+", "?", m[0]), text
        )
    inputs = [x.tensor for program in programs for x in program.inputs]
    save_arrays(folder / "in.npz", **{f"input_{i}": x for i, x in enumerate(inputs)})
    files = f"--input={folder}/in.npz", f"--output={folder}/out.npz"
    run("part-run", "-", *files, text=text)
    outputs = load_arrays(folder / "out.npz")
    return (outputs[f"output_{i}"] for i in range(len(outputs)))


def problems_in(folder, programs, is_dynamic, matched):
    """Adds the programs that give PyTorch's results to `matched`."""
    try:
        outputs = compute(folder, programs, is_dynamic)
    except RuntimeError as error:
        named = [x for x in programs if f"'{x.prefix}'" in str(error)]
        if named or len(programs) == 1:
            program = (named or programs)[0]
            problem = f"{program.description}: {str(error).strip()}"
            if not LIMITS.search(problem):
                yield problem
            parts = [[x for x in programs if x is not program]]
        else:
            parts = [programs[::2], programs[1::2]]
        for part in filter(None, parts):
            yield from problems_in(folder, part, is_dynamic, matched)
        return
    for program in programs:
        found = [difference(next(outputs), x.tensor, False) for x in program.outputs]
        if any(found):
            yield f"{program.description}: {next(filter(None, found))}"
        else:
            matched.append(program)


def check(folder, cases, is_dynamic):
    """Returns the programs that match, and the problems."""
    programs = list(programs_for(cases))
    matched = []
    problems = [
        problem
        for start in range(0, len(programs), BATCH)
        for problem in problems_in(
            folder, programs[start : start + BATCH], is_dynamic, matched
        )
    ]
    print(f"{len(matched)} of {len(programs)} calls match")
    return matched, problems


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    kernels, words = interpreted_ops(), sys.argv[2:]
    wanted = {
        op for op in kernels | lowered_ops() if any(x in op for x in words or [""])
    }
    sampled = {x: list(sampled_cases(wanted, x, n)) for x, n in QUOTAS.items()}
    written = [*written_cases(), *host_cases(), *resized_by(1.1, 2.1)]
    written += [*rare_cases(), *large_cases()]
    written = [x for x in written if str(x.op) in wanted]
    static, problems = check(folder, sum(sampled.values(), written), False)
    dynamic, more = check(folder, sampled[torch.float32][::3] + written, True)
    checked = {x.ops[0] for x in static if has_numbers(y.tensor for y in x.outputs)}
    unchecked = [op for op in (wanted & kernels) - checked if not UNSAMPLED.search(op)]
    problems += more + [f"no numbers of {op} were checked" for op in unchecked]
    print(*sorted(problems), sep="\n")
    assert static and not problems
    if not words:
        pins.check("interpreter", {"static": len(static), "dynamic": len(dynamic)})


if __name__ == "__main__":
    main()
