# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Every row of the op table against PyTorch, on the samples of its own op tests.

An input is, at random, an argument, a constant, or a transposed argument, since
the lowering treats the three differently. Further arguments limit the run to the
ops whose names hold one of them.
"""

import random
import sys
import warnings
from collections import defaultdict

import pins
import torch
from op_cases import make_case, record
from op_tables import lowered_ops
from program import MLIR_DTYPES, Program
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only
from tosa_cases import awkward_calls, magnitudes, op
from tosa_check import Checker
from tosa_table import FAMILIES, Weight

aten = torch.ops.aten
# How many calls of each op to keep.
QUOTAS = {
    torch.float32: 14,
    torch.float16: 2,
    torch.bfloat16: 2,
    torch.int8: 2,
    torch.int16: 1,
    torch.int32: 3,
    torch.int64: 2,
    torch.bool: 2,
}
WIDEST = "TOSA-1.1+INT+FP+int16+bf16+int64"
# The numbers that these give are not determined.
UNDETERMINED = ("empty",)


def tensors_in(values):
    return [x for x in tree_leaves(values) if isinstance(x, torch.Tensor)]


def is_usable(case):
    leaves = tree_leaves([case.arguments, case.results])
    tensors = tensors_in(leaves)
    return (
        all(isinstance(x, torch.Tensor) for x in tree_leaves(case.results))
        and tree_leaves(case.results)
        and not any(isinstance(x, complex) for x in leaves)
        and all(x.dtype in MLIR_DTYPES and x.layout == torch.strided for x in tensors)
        and all(x.numel() < 20_000 for x in tensors)
    )


def sampled_cases(wanted):
    """Prefers an op's own samples, and those that are not empty."""
    for dtype, quota in QUOTAS.items():
        found = defaultdict(dict)
        for info in op_db:
            name = info.name.rpartition(".")[2].strip("_")
            is_related = name in ("interpolate", "to", "bool", "int", "float", "half")
            is_related |= any(name in key for key in wanted)
            if not is_related or dtype not in info.supported_dtypes("cpu"):
                continue
            for case in filter(
                is_usable, [case for _, case in record(info, dtype, wanted, 200)]
            ):
                is_empty = any(not x.numel() for x in tensors_in(case.arguments))
                rank = random.random() + is_empty / 3 + (name not in str(case.op))
                found[case.op].setdefault(str(case), (rank, case))
        for calls in found.values():
            ranked = sorted(calls.values(), key=lambda call: call[0])
            yield from (case for _, case in ranked[:quota])


def listed_cases(calls, wanted):
    for target, *arguments in calls:
        arguments = tree_map_only(Weight, lambda x: x.tensor, arguments)
        keywords = arguments.pop() if isinstance(arguments[-1], dict) else {}
        if str(target) in wanted:
            yield make_case(target, *arguments, **keywords)


def bundled_calls():
    for family in FAMILIES:
        for names, arguments, _ in family():
            yield from ((op(name), *arguments) for name in names.split())


def feed(program, tensor, is_plain):
    form = "argument" if is_plain else random.choice(["argument", "constant", "moved"])
    if form == "constant":
        return program.literal(tensor)
    if form == "argument" or tensor.dim() < 2 or not tensor.numel():
        return program.input(tensor)
    order = random.sample(range(tensor.dim()), tensor.dim())
    back = [order.index(i) for i in range(tensor.dim())]
    return program.call(
        aten.permute.default, program.input(tensor.permute(order)), back
    )[0]


def program_for(name, case, is_plain, narrows):
    def convert(tensor):
        is_index = narrows and tensor.dtype == torch.int64
        return feed(program, tensor.int() if is_index else tensor, is_plain)

    program = Program(name)
    arguments = tree_map_only(torch.Tensor, convert, case.arguments)
    formals = case.op._schema.arguments
    given = {x.name: y for x, y in zip(formals, arguments, strict=True) if x.kwarg_only}
    results = program.call(case.op, *arguments[: len(formals) - len(given)], **given)
    uses_first = len(case.results) > 1 and (
        is_plain or "pool" in str(case.op) or random.random() < 0.5
    )
    program.outputs = results[:1] if uses_first else results
    for output in program.outputs:
        if any(word in str(case.op) for word in UNDETERMINED):
            output.tensor = torch.zeros_like(output.tensor)
    return program


def programs_for(cases, prefix, is_plain=False, narrows=False):
    programs = []
    for i, case in enumerate(cases):
        try:
            programs.append(program_for(f"{prefix}{i}_", case, is_plain, narrows))
        except (RuntimeError, IndexError):
            # Only some ops take int32 indices, and a copy lacks its base.
            assert narrows or case.op == aten.as_strided.default, case
    # A partition of views alone would be turned back.
    random.shuffle(programs)
    return programs


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    words = sys.argv[2:] or [""]
    wanted = {key for key in lowered_ops() if any(word in key for word in words)}
    cases = [*listed_cases(awkward_calls(), wanted), *sampled_cases(wanted)]
    checker = Checker(sys.argv[1])
    checker.check(programs_for(cases, "w"), WIDEST)
    bundled = list(listed_cases(bundled_calls(), wanted))
    checker.check(programs_for(bundled, "b", is_plain=True), WIDEST)
    cases += bundled
    sweeps = programs_for(listed_cases(magnitudes(), wanted), "m", is_plain=True)
    for program in sweeps:
        program.is_relative = True
    assert not checker.check(sweeps, "TOSA-1.0+FP")

    def some(share):
        return random.sample(cases, int(share * len(cases)))

    checker.check(programs_for(some(0.15), "d", narrows=True), "TOSA-1.0+INT+FP+8k")
    checker.check(programs_for(some(0.25), "f", True, True), "TOSA-1.0+FP")
    checker.check(programs_for(some(0.5), "i", narrows=True), "TOSA-1.0+INT")
    checker.check(programs_for(some(0.1), "o", narrows=True), "TOSA-0.80+MI")
    print(f"{checker.matched.total()} calls of {len(checker.matched)} ops match")
    unchecked = wanted - set(checker.matched)
    print("never accepted:", sorted(unchecked))
    checker.finish()
    assert not unchecked
    if not sys.argv[2:]:
        pins.check("lowerings", checker.matches_by_spec)


if __name__ == "__main__":
    main()
