"""Runs programs of one call each from a .pte, many to a file, against PyTorch."""

import json
import re
import subprocess

import runtime
import torch
from executorch.runtime import Runtime
from program import function_text
from tosa_check import difference

BATCH = 60
# What docs/programs.md says is refused.
LIMITS = re.compile(
    r"repeat_interleave.Tensor\[.*, None\]: .* no upper bound"
    r"|an empty tensor of dynamic sizes|volumes needs a static window"
    r"|its kernel cannot give a result of dynamic sizes"
)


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


def write(path, programs, is_dynamic, problems, flags):
    """Returns the programs that are not refused."""
    texts = {
        x: dynamic_text(f"@{x.prefix}", x)
        if is_dynamic
        else function_text(f"@{x.prefix}", [x])
        for x in programs
    }
    while texts:
        source = "".join(texts.values())
        command = [
            "part-opt",
            "-",
            *flags,
            "--partition-report=format=json file=-",
            "-o",
            path,
        ]
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        if not done.returncode:
            methods = json.loads(done.stdout)["program"]["methods"]
            for program, method in zip(texts, methods, strict=True):
                program.is_delegated = (
                    method["delegate_calls"] and not method["kernel_calls"]
                )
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


def check(folder, programs, is_dynamic, problems, *flags):
    """Returns the programs that give PyTorch's results."""
    programs, matched = list(programs), []
    path = folder / "batch.pte"
    for start in range(0, len(programs), BATCH):
        taken = write(
            path, programs[start : start + BATCH], is_dynamic, problems, flags
        )
        for program, problem in run(path, taken):
            if problem:
                problems.append(f"{program.description}: {' '.join(problem.split())}")
            else:
                matched.append(program)
    print(f"{len(matched)} of {len(programs)} calls match")
    return matched
