# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t.mlir
# RUN: part-opt --decompose-aten %t.mlir | torch-mlir-opt -o /dev/null
"""Every decomposition rule against PyTorch, on the samples of its own op tests.

Each call is decomposed with static sizes, with dynamic ones, and with symbolic
arguments too.
"""

import random
import re
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import interpret
import pins
import torch
from composite import composite_ops
from extra_cases import extra_cases
from op_cases import MLIR_DTYPES, Function, make_case, record, snapshot
from op_tables import rule_rows
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves
from tosa_check import has_numbers

# How many calls of each op to keep.
QUOTAS = {
    torch.float32: 40,
    torch.float64: 3,
    torch.float16: 4,
    torch.bfloat16: 4,
    torch.int32: 6,
    torch.bool: 4,
}
# Their numbers are not determined, so only types are compared.
UNDETERMINED = ("empty", "rand_like", "randn_like")
# The other results of these ops serve gradients, and have no rule.
FIRST_RESULT_ONLY = re.compile(
    "flash_attention|log_sigmoid_forward|batch_norm|embedding_bag|nll_loss_forward"
)
# The calls that stay whole, as docs/transforms.md lists them.
STAYS_WHOLE = {
    "alpha_dropout|feature_dropout": lambda x: x.train and x.p,
    "logit": lambda x: (x.eps or 0) > 0.5,
    r"linspace\.\w+_": lambda x: x.dtype and not x.dtype.is_floating_point,
    "rrelu": lambda x: x.training,
    "batch_norm": lambda x: vars(x).get("training") and x.running_mean is not None,
    "instance_norm": lambda x: x.use_input_stats and x.running_mean is not None,
    "grid_sampler": lambda x: x.input.dim() == 5,
    "linalg_norm": lambda x: (
        x.ord not in (None, "fro") and x.self.dim() > 1 and len(x.dim or "xy") == 2
    ),
    "cross_entropy_loss": lambda x: x.label_smoothing or x.target.is_floating_point(),
    "adaptive_max_pool": lambda x: (
        x.result_count == 2
        and any(
            size % count
            for size, count in zip(
                x.self.shape[::-1], x.output_size[::-1], strict=False
            )
        )
    ),
}
# The same, where the sizes are dynamic.
NEEDS_SIZES = {
    r"conv.d\.padding|_convolution_mode": lambda x: x.padding == "same",
    r"_aa\.|(lstm|gru|rnn_\w+)\.input|adaptive_max_pool": lambda x: True,
    "choose_qparams_affine": lambda x: not x.keepdim,
    r"\.cross\.": lambda x: x.dim is None,
}


# The same, where the amount of padding or the size of a grid is not a constant.
NEEDS_CONSTANTS = r"pad\w*\.default|\.padding|_convolution_mode|affine_grid"


def is_usable(case):
    leaves = tree_leaves([case.arguments, case.results])
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    return not any(isinstance(x, complex | torch.Generator) for x in leaves) and all(
        x.dtype in MLIR_DTYPES and x.layout == torch.strided and x.numel() < 100_000
        for x in tensors
    )


def sampled_cases(wanted):
    """Prefers an op's own samples to the calls that other ops make of it."""
    for dtype, quota in QUOTAS.items():
        found = defaultdict(dict)
        for info in op_db:
            is_foreign = info.name.startswith(("linalg.", "fft.", "masked.", "sparse"))
            is_foreign &= not re.search("norm|vecdot|cross|shift", info.name)
            if is_foreign or dtype not in info.supported_dtypes("cpu"):
                continue
            for depth, case in record(info, dtype, wanted, 300):
                is_own = info.name.rpartition(".")[2] in str(case.op)
                rank = (not is_own, depth, random.random())
                if is_usable(case):
                    found[case.op].setdefault(str(case), (rank, case))
        for calls in found.values():
            ranked = sorted(calls.values(), key=lambda call: call[0])
            yield from (case for _, case in ranked[:quota])


def arguments_of(case):
    names = [formal.name for formal in case.op._schema.arguments]
    given = dict(zip(names, case.arguments, strict=True))
    return SimpleNamespace(result_count=len(case.results[: case.used]), **given)


def may_stay_whole(case, mode):
    if mode == "symbolic" and re.search(NEEDS_CONSTANTS, str(case.op)):
        return True
    tests = [*STAYS_WHOLE.items(), *(NEEDS_SIZES.items() if mode != "static" else [])]
    return any(
        re.search(pattern, str(case.op)) and applies(arguments_of(case))
        for pattern, applies in tests
    )


def is_random(case):
    given = vars(arguments_of(case))
    drops = given.get("dropout_p") or (given.get("train") and given.get("p"))
    return drops or any(word in str(case.op) for word in UNDETERMINED)


def variants(case):
    """An op with several results is often used for the first alone."""
    if "embedding_bag" in str(case.op):
        # The shapes of the other results are those for a weight that is learnt.
        weight, *rest = snapshot(case.arguments)
        case = make_case(case.op, weight.requires_grad_(), *rest)
    if not FIRST_RESULT_ONLY.search(str(case.op)) or len(case.results) == 1:
        yield case
    if len(case.results) > 1:
        yield replace(case, used=1)


def compare(outputs, case):
    """Tells whether that checked all that can be checked of the op."""
    expected = [x for x in tree_leaves(case.results[: case.used]) if x is not None]
    for actual, wanted in zip(outputs, expected, strict=True):
        if not is_random(case):
            interpret.assert_matches(actual, torch.as_tensor(wanted), 2e-5)
    if any(word in str(case.op) for word in UNDETERMINED):
        return True
    return not is_random(case) and has_numbers(expected)


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    torch.manual_seed(0)
    wanted = {name for row in rule_rows() for name in row}
    cases = [*extra_cases(), *sampled_cases(wanted)]
    cases = [variant for case in cases for variant in variants(case)]
    functions = {
        f"{mode}{i}": Function(f"{mode}{i}", case, mode)
        for i, case in enumerate(cases)
        for mode in ("static", "dynamic", "symbolic")
        if mode != "symbolic" or "SymInt" in str(case.op._schema)
    }
    path = Path(sys.argv[1])
    path.write_text("".join(function.text for function in functions.values()))
    module = interpret.load(path, "--decompose-aten")

    checked, matches, failures = set(), Counter(), defaultdict(list)
    for name, function in functions.items():
        case, op = function.case, str(function.case.op)
        own = "torch." + op.removesuffix(".default")
        left = composite_ops(module, name) | (
            {own} & {x.name for x in module.ops(name)}
        )
        if left:
            if not may_stay_whole(case, function.mode):
                failures[op].append(f"{name} {case} leaves {sorted(left)}")
            continue
        try:
            if compare(module.run(function.inputs, name), case):
                checked.add(op)
            matches[function.mode] += 1
        except Exception as error:
            failures[op].append(f"{name} {case}: {' '.join(str(error).split())[:200]}")
    # The one op that gives no tensor is checked in torch_mlir_forms.py.
    for op in wanted - checked - {"aten.Int.bool"}:
        failures[op].append(f"no numbers of {op} were checked")
    print(f"{matches.total()} calls of {len(checked)} ops match")
    for op in sorted(failures):
        print(f"{len(failures[op])} failed:", *failures[op][:2], sep="\n  ")
    assert not failures
    pins.check("decompositions", matches)


if __name__ == "__main__":
    main()
