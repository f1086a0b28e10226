"""Takes programs through --arm-partition, TOSA's validator and part-run."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import torch
from program import function_text, load_arrays, save_arrays

BATCH = 150
REASON = re.compile(r'part.refused = \{tosa = "([a-z-]+: [^"]+)"\}.* loc\("(\w+)"\)')
# For each element: a part of its own size, and a part of the largest.
TOLERANCES = {
    torch.float64: (1e-9, 1e-9),
    torch.float32: (1e-4, 1e-5),
    torch.float16: (4e-3, 4e-3),
    torch.bfloat16: (2e-2, 1e-2),
}


def run(*command, text=None):
    done = subprocess.run(
        list(map(str, command)), input=text, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(
            f"{command[0]} gave {done.returncode}: {done.stderr.partition(chr(10))[0][:300]}"
        )
    return done.stdout


def difference(actual, wanted, is_relative):
    """None if they match."""
    if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
        return f"gives {actual.dtype}{list(actual.shape)}"
    is_close = actual == wanted
    if wanted.is_floating_point() and wanted.numel():
        own, shared = TOLERANCES[wanted.dtype]
        largest = wanted.double().nan_to_num(0, 0, 0).abs().max().clamp(min=1)
        floor = 1e-30 if is_relative else shared * float(largest)
        is_close = actual.double().isclose(wanted.double(), own, floor, equal_nan=True)
    if is_close.all():
        return None
    return (
        f"gives {actual[~is_close][:4].tolist()}, not {wanted[~is_close][:4].tolist()}"
    )


def has_numbers(tensors):
    """A match of empty tensors shows nothing but their types."""
    return any(torch.as_tensor(x).numel() for x in tensors)


class Checker:
    def __init__(self, folder):
        self.folder = Path(folder)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.matched, self.refused, self.failures = Counter(), Counter(), []
        self.matches_by_spec = Counter()

    def check(self, programs, spec):
        """Each must be refused with a reason, or validate and match.

        Returns those that are refused.
        """
        partition = f"--arm-partition=optimize=false decompose=none tosa-spec={spec}"
        reasons = {}
        for start in range(0, len(programs), 10 * BATCH):
            text = function_text("@main", programs[start : start + 10 * BATCH])
            flags = ["--mlir-print-debuginfo", "--mlir-print-local-scope"]
            tagged = run("part-opt", partition + " tag-only", *flags, text=text)
            reasons |= {name: reason for reason, name in REASON.findall(tagged)}
        for program in programs:
            if program.prefix in reasons:
                self.refused[program.ops[-1], reasons[program.prefix]] += 1
        taken = [program for program in programs if program.prefix not in reasons]
        for start in range(0, len(taken), BATCH):
            self.check_batch(taken[start : start + BATCH], partition, spec)
        return [program for program in programs if program.prefix in reasons]

    def check_batch(self, programs, partition, spec):
        try:
            outputs = self.compute(programs, partition)
        except RuntimeError as error:
            if len(programs) == 1:
                self.fail(programs[0], spec, str(error))
                return
            self.check_batch(programs[::2], partition, spec)
            self.check_batch(programs[1::2], partition, spec)
            return
        for program in programs:
            is_relative = program.is_relative
            found = [
                difference(next(outputs), x.tensor, is_relative)
                for x in program.outputs
            ]
            if any(found):
                self.fail(program, spec, next(filter(None, found)))
                continue
            self.matches_by_spec[spec] += 1
            if has_numbers(x.tensor for x in program.outputs):
                self.matched.update(set(program.ops))

    def compute(self, programs, partition):
        folder = self.folder
        for old in folder.glob("tosa_*.mlir"):
            old.unlink()
        export = f"--export-partitions=dir={folder}"
        text = function_text("@main", programs)
        run(
            "part-opt",
            partition,
            "--lower-to-tosa",
            export,
            "-o",
            folder / "m.mlir",
            text=text,
        )
        for path in folder.glob("tosa_*.mlir"):
            run("mlir-opt", "--tosa-validate=strict-op-spec-alignment", path)
        inputs = [x.tensor for program in programs for x in program.inputs]
        save_arrays(
            folder / "in.npz", **{f"input_{i}": x for i, x in enumerate(inputs)}
        )
        run(
            "part-run",
            folder / "m.mlir",
            f"--input={folder}/in.npz",
            f"--output={folder}/out.npz",
        )
        outputs = load_arrays(folder / "out.npz")
        return (outputs[f"output_{i}"] for i in range(len(outputs)))

    def fail(self, program, spec, what):
        path = self.folder / f"failed-{program.prefix}.mlir"
        path.write_text(function_text("@main", [program]))
        kinds = " ".join(x.kind[15:-1] for x in program.inputs)
        self.failures.append(f"{program.ops[-1]} {kinds} {spec} {path.name}: {what}")

    def finish(self):
        lines = [f"{n} {op} {why}\n" for (op, why), n in sorted(self.refused.items())]
        (self.folder / "refused.txt").write_text("".join(lines))
        print(*sorted(self.failures), sep="\n")
        print(f"{len(self.failures)} failed, {self.refused.total()} were refused")
        assert not self.failures
