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
from collections import defaultdict
from pathlib import Path
from unittest import mock

import pins
import torch
from op_cases import Recorder, make_case
from op_tables import host_ops, host_rows, ops_with_shape_rules
from program import MLIR_DTYPES, Program, function_text, load_arrays, save_arrays
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only
from tosa_check import difference, has_numbers, run

aten = torch.ops.aten
BATCH = 100
QUOTAS = {
    torch.float32: 12,
    torch.float16: 1,
    torch.int64: 2,
    torch.uint8: 1,
    torch.bool: 1,
}
# The order of equal keys is not determined, nor are the numbers of these.
UNSTABLE, UNDETERMINED = ("topk", "sort.default"), "empty"


# What the docs say that part-run refuses.
LIMITS = re.compile(r"has size 0|`train(ing)?` is true|is uint8, and must be a float")
# These have no results. test/Runner/errors.py sees an assertion fail.
ASSERTIONS = "aten._assert_"


def is_usable(case):
    leaves = tree_leaves([case.arguments, case.results])
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    return (
        UNDETERMINED not in str(case.op)
        # PyTorch rounds the coordinates to 16 bits, and part-run does not.
        and not ("grid_sampler" in str(case.op) and tensors[0].dtype == torch.float16)
        and not ("native_batch_norm.default" in str(case.op) and case.arguments[5])
        and all(isinstance(x, torch.Tensor) for x in tree_leaves(case.results))
        and tree_leaves(case.results)
        and not any(isinstance(x, complex) for x in leaves)
        and all(x.dtype in MLIR_DTYPES and x.layout == torch.strided for x in tensors)
        and all(x.numel() < 20_000 and not x.is_complex() for x in tensors)
    )


def sampled_cases(wanted, dtype, quota):
    found = defaultdict(dict)
    for info in op_db:
        name = info.name.rpartition(".")[2].strip("_")
        is_related = name == "interpolate" or any(name in op for op in wanted)
        if not is_related or dtype not in info.supported_dtypes("cpu"):
            continue
        recorder = Recorder(wanted)
        for count, sample in enumerate(info.sample_inputs("cpu", dtype)):
            if count == 100 or (count == 3 and not recorder.cases):
                break
            try:
                with torch.inference_mode(), recorder:
                    info.op(sample.input, *sample.args, **sample.kwargs)
            except (RuntimeError, TypeError, AssertionError):
                continue  # a sample that is not for this mode
        for case in filter(is_usable, (case for _, case in recorder.cases)):
            found[case.op][str(case)] = case
    for cases in found.values():
        yield from random.sample(list(cases.values()), min(quota, len(cases)))


def written_cases():
    """For the overloads that no sample calls."""
    x, edges = torch.randn(3, 4), torch.tensor([-1.0, 0.0, 0.5, 2.0])
    rows, columns = torch.tensor([2, 0, -2]), torch.tensor([1, 3, 3])
    for op in (aten.index.Tensor, aten._unsafe_index.Tensor):
        yield make_case(op, x, [None, columns])
    yield make_case(aten.index.Tensor_hacked_twin, x, [rows, columns])
    for op in (aten._unsafe_index_put.default, aten.index_put.hacked_twin):
        yield make_case(op, x, [rows, columns], torch.randn(3), True)
    for right in (False, True):
        yield make_case(aten.bucketize.Scalar, 0.5, edges, right=right)
        yield make_case(aten.searchsorted.Scalar, edges, 0.5, right=right)
    whole = torch.tensor([-3, -1, 0, 1, 2, 70])
    yield make_case(aten.pow.Scalar, 3, whole)
    yield make_case(aten.pow.Tensor_Tensor, whole[:, None], whole)
    yield make_case(aten.pow.Tensor_Scalar, whole, 65)


def programs_for(cases):
    for i, case in enumerate(cases):
        program = Program(f"c{i}_")
        arguments = tree_map_only(torch.Tensor, program.input, case.arguments)
        formals = case.op._schema.arguments
        named = {
            x.name: y for x, y in zip(formals, arguments, strict=True) if x.kwarg_only
        }
        try:
            results = program.call(
                case.op, *arguments[: len(formals) - len(named)], **named
            )
        except RuntimeError:
            assert "as_strided" in str(case.op)  # a copy lacks its base
            continue
        x = program.inputs[0].tensor if program.inputs else torch.ones(1)
        has_ties = (
            any(word in str(case.op) for word in UNSTABLE)
            and x.unique().numel() < x.numel()
        )
        if has_ties and len(results) == 1:
            continue
        program.outputs = (
            results[:1] if has_ties or "batch_norm" in str(case.op) else results
        )
        program.description = str(case)
        yield program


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
