# RUN: env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Each kernel and each substitute in ExecuTorch's runtime, against PyTorch.

The calls are the samples of PyTorch's own op tests. Each is a method, once with
static sizes and, for float32, once more with dynamic ones. Further arguments limit
the run to the ops whose names hold one of them.
"""

import random
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pins
import runtime
import torch
from executorch.runtime import Runtime
from host_cases import host_cases
from op_calls import programs_for, sampled_cases, written_cases
from op_tables import kernel_ops, substituted_ops
from program import function_text
from tosa_check import difference, has_numbers

BATCH = 60
QUOTAS = {
    torch.float32: 10,
    torch.float64: 1,
    torch.float16: 1,
    torch.int32: 2,
    torch.uint8: 1,
    torch.bool: 1,
}
# What docs/host-ops.md says is refused.
LIMITS = re.compile(
    r"repeat_interleave.Tensor\[.*, None\]: .* no upper bound"
    r"|an empty tensor of dynamic sizes|volumes needs a static window"
)
# features.py has these: they are random, or complex, or take a number.
UNSAMPLED = re.compile(r"empty|dropout|_fft_|_conj_|view_as_real|NumToTensor")


def dynamic_text(header, program):
    """Each size of an input is a symbol that has just one value."""
    lines = []
    for x in program.inputs:
        sizes = [size for size in x.tensor.shape if size > 1]
        names = iter(range(len(sizes)))
        shape = [f"s{next(names)}" if n > 1 else str(n) for n in x.tensor.shape]
        symbols = ", ".join(f"s{i}" for i in range(len(sizes)))
        lines += [
            f"torch.bind_symbolic_shape {x.name}, "
            f"[{', '.join(f'%s{n}' for n in sizes)}], "
            f"affine_map<()[{symbols}] -> ({', '.join(shape)})> : {x.kind}"
        ] * bool(sizes)
    lines[:0] = [
        f'%s{n} = torch.symbolic_int "s{n}" {{min_val = {n}, max_val = {n}}} : !torch.int'
        for n in {size for x in program.inputs for size in x.tensor.shape}
    ]
    first, rest = function_text(header, [program]).split("\n", 1)
    return re.sub(
        r"(?<=vtensor<\[)[\d,]+",
        lambda m: re.sub(r"\d\d+|[2-9]", "?", m[0]),
        "\n".join([first, *lines, rest]),
    )


def write(path, programs, is_dynamic, problems):
    """Returns the programs that are not refused."""
    texts = {
        x: dynamic_text(f"@{x.prefix}", x)
        if is_dynamic
        else function_text(f"@{x.prefix}", [x])
        for x in programs
    }
    while texts:
        source = "".join(texts.values())
        done = subprocess.run(
            ["part-opt", "-", "-o", path], input=source, capture_output=True, text=True
        )
        if not done.returncode:
            break
        error = done.stderr.partition("\n")[0]
        line = re.match(r"<stdin>:(\d+)", error)
        place = source.splitlines()[int(line[1]) - 1] if line else error
        name = re.search(r"c\d+_", place)
        assert name, f"status {done.returncode}: {done.stderr}"
        [program] = [x for x in texts if x.prefix == name[0]]
        problem = f"{program.description}: {error}"
        problems += [problem] * (not LIMITS.search(problem))
        del texts[program]
    return list(texts)


def compare(program, got, wanted):
    if wanted.dtype == got.dtype == torch.float64:  # kernels keep `eps` in an f32
        got, wanted = got.float(), wanted.float()
    if wanted.dtype == got.dtype == torch.uint8 and "bilinear" in program.ops[0]:
        # PyTorch rounds after each axis.
        got = torch.where((got.int() - wanted.int()).abs() <= 1, wanted, got)
    return difference(got, wanted, False)


def run(path, programs):
    """Yields each program with its problem, if any. A kernel may abort."""
    log = path.with_suffix(".log")

    def run_all():
        loaded = Runtime.get().load_program(path)
        with log.open("w", buffering=1) as out:
            for program in programs:
                method = loaded.load_method(program.prefix)
                results = runtime.execute(method, [x.tensor for x in program.inputs])
                found = [
                    compare(program, got, x.tensor)
                    for got, x in zip(results, program.outputs, strict=True)
                ]
                print(next(filter(None, found), ""), file=out)

    while programs:
        failure = runtime.in_child(run_all)
        found = log.read_text().splitlines() + [failure] * bool(failure)
        yield from zip(programs, found, strict=False)
        programs = programs[len(found) :]


def check(folder, cases, is_dynamic, problems):
    """Returns the programs that give PyTorch's results."""
    programs, matched = list(programs_for(cases)), []
    path = folder / "batch.pte"
    for start in range(0, len(programs), BATCH):
        taken = write(path, programs[start : start + BATCH], is_dynamic, problems)
        for program, problem in run(path, taken):
            if problem:
                problems.append(f"{program.description}: {' '.join(problem.split())}")
            else:
                matched.append(program)
    print(f"{len(matched)} of {len(programs)} calls match")
    return matched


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
    problems = []
    static = check(folder, sum(sampled.values(), written), False, problems)
    dynamic = check(folder, sampled[torch.float32][::2] + written, True, problems)
    checked = {x.ops[0] for x in static if has_numbers(y.tensor for y in x.outputs)}
    unchecked = [op for op in wanted - checked if not UNSAMPLED.search(op)]
    problems += [f"no numbers of {op} were checked" for op in unchecked]
    print(*sorted(problems), sep="\n")
    assert not problems
    if not words:
        pins.check("programs", {"static": len(static), "dynamic": len(dynamic)})


if __name__ == "__main__":
    main()
