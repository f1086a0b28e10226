"""Calls of chosen ops, from the samples of PyTorch's own op tests, as programs."""

import random
import re
from collections import defaultdict

import torch
from op_cases import make_case, record
from program import MLIR_DTYPES, Program
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
# The order of equal keys is not determined, nor are the numbers of these.
UNSTABLE, UNDETERMINED = ("topk", "sort.default"), "empty"
# The other results of these serve gradients.
FIRST_RESULT = re.compile("batch_norm|embedding_bag")


def is_usable(case):
    leaves = tree_leaves([case.arguments, case.results])
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    return (
        UNDETERMINED not in str(case.op)
        # PyTorch rounds the coordinates to 16 bits, and part-run does not.
        and not ("grid_sampler" in str(case.op) and tensors[0].itemsize == 2)
        and not ("native_batch_norm.default" in str(case.op) and case.arguments[5])
        and not (
            "instance_norm" in str(case.op)
            and case.arguments[3] is not None
            and case.arguments[5]
        )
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
        calls = record(info, dtype, wanted, 100)
        for case in filter(is_usable, (case for _, case in calls)):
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
    bags = x, torch.tensor([2, 0, 1, 2, 0]), torch.tensor([0, 2, 2, 5])
    for mode in range(3):
        yield make_case(aten._embedding_bag.default, *bags, False, mode)
        yield make_case(
            aten._embedding_bag.default, *bags, False, mode, False, None, True, 0
        )
    yield make_case(aten.fmod.Scalar, x, 0.75)
    yield make_case(aten.pow.Scalar, 1.5, x)
    yield make_case(aten.pow.Tensor_Scalar, x, 2.5)
    whole = torch.tensor([-3, -1, 0, 1, 2, 70])
    yield make_case(aten.pow.Scalar, 3, whole)
    yield make_case(aten.pow.Tensor_Tensor, whole[:, None], whole)
    yield make_case(aten.pow.Tensor_Scalar, whole, 65)


def programs_for(cases, most_inputs=99):
    """Further tensors become weights."""
    for i, case in enumerate(cases):
        program = Program(f"c{i}_")

        def place(x, program=program):
            is_input = len(program.inputs) < most_inputs
            return program.input(x) if is_input else program.literal(x)

        arguments = tree_map_only(torch.Tensor, place, case.arguments)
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
            results[:1] if has_ties or FIRST_RESULT.search(str(case.op)) else results
        )
        program.description = str(case)
        yield program
