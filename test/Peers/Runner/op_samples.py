# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Unpartitioned ops against PyTorch, on the samples of its own op tests.

Each op that has loops on the host runs with static types. Then the ops that have
a shape rule run with every size dynamic. Further arguments limit the run to the
ops whose names hold one of them.
"""

import os
import random
import re
import sys
import warnings
from pathlib import Path
from unittest import mock

import pins
import torch
from op_calls import programs_for, sampled_cases, written_cases
from op_tables import host_ops, host_rows, ops_with_shape_rules
from program import function_text, load_arrays, save_arrays
from tosa_check import difference, has_numbers, run

BATCH = 100
QUOTAS = {
    torch.float32: 12,
    torch.float16: 1,
    torch.int64: 2,
    torch.uint8: 1,
    torch.bool: 1,
}
# What the docs say that part-run refuses.
LIMITS = re.compile(r"has size 0|`train(ing)?` is true|is uint8, and must be a float")
# These have no results. test/Runner/errors.py sees an assertion fail.
ASSERTIONS = "aten._assert_"


def compute(folder, programs, is_dynamic):
    text = function_text("@main", programs)
    if is_dynamic:
        text = re.sub(
            r"(?<=vtensor<\[)[\d,]+", lambda m: re.sub(r"\d+", "?", m[0]), text
        )
    inputs = [x.tensor for program in programs for x in program.inputs]
    save_arrays(folder / "in.npz", **{f"input_{i}": x for i, x in enumerate(inputs)})
    trace = run(
        "part-run-traced",
        "-",
        f"--input={folder}/in.npz",
        f"--output={folder}/out.npz",
        text=text,
    )
    loops = re.findall(r'^loops (\S+) .*"(c\d+_)"', trace, re.M)
    for program in programs:
        program.loops = {op for op, prefix in loops if prefix == program.prefix}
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


def check(folder, wanted, quotas, is_dynamic):
    """Returns the programs that match, and the problems."""
    wanted = {op for op in wanted if any(word in op for word in sys.argv[2:] or [""])}
    cases = [case for x in quotas.items() for case in sampled_cases(wanted, *x)]
    cases += [case for case in written_cases() if str(case.op) in wanted]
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


def unchecked_loops(folder, matched):
    """Loops that a lowering has hidden so far get their samples without it."""
    matched = [x for x in matched if has_numbers(y.tensor for y in x.outputs)]
    wanted = {op for op in host_ops() if not op.startswith(ASSERTIONS)}
    for op in wanted - {program.ops[0] for program in matched}:
        yield f"no numbers of {op} were checked"

    def rows_left():
        in_loops = set().union(*(program.loops for program in matched))
        return [x for x in host_rows() if x[0] in wanted and in_loops.isdisjoint(x)]

    hidden = {op for row in rows_left() for op in row}
    again = [
        x
        for x in matched
        if x.ops[0] in hidden and x.inputs[0].tensor.dtype == torch.float32
    ]
    if again:
        with mock.patch.dict(os.environ, PART_NOT_LOWERED=" ".join(hidden)):
            yield from problems_in(folder, again, False, [])
    for row in rows_left():
        yield f"no numbers came from the loops of {row}"


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    static, problems = check(folder, host_ops(), QUOTAS, is_dynamic=False)
    dynamic, more = check(
        folder, ops_with_shape_rules(), {torch.float32: 5}, is_dynamic=True
    )
    problems += more
    if not sys.argv[2:]:
        problems += unchecked_loops(folder, static)
    print(*sorted(problems), sep="\n")
    assert static + dynamic and not problems
    if not sys.argv[2:]:
        pins.check("host", {"loops": len(static), "shape rules": len(dynamic)})


if __name__ == "__main__":
    main()
