# RUN: %python %s %t %models %corpus
"""We read what torch-mlir writes for a model, at each stage of its pipelines."""

import subprocess
import sys
from pathlib import Path

import interpret
import torch
from torch_mlir import fx

SCRATCH = Path(sys.argv[1])
# Each is applied to the text that torch-mlir's importer wrote.
STAGES = [
    ["--mlir-elide-elementsattrs-if-larger=8", "--mlir-print-debuginfo"],
    ["--torchdynamo-export-to-torch-backend-pipeline"],
    ["--torchdynamo-export-to-torch-backend-pipeline", "--convert-torch-to-tosa"],
    ["--torchdynamo-export-to-torch-backend-pipeline", "--convert-torch-to-linalg"],
    ["--torch-simplification-pipeline"],
    ["--torch-reify-shape-calculations", "--torch-reify-dtype-calculations"],
]


@torch.library.custom_op("corpus::scaled_softsign", mutates_args=())
def scaled_softsign(x: torch.Tensor, scale: float) -> torch.Tensor:
    return torch.nn.functional.softsign(x) * scale


scaled_softsign.register_fake(lambda x, scale: torch.empty_like(x))


def run(command, given, check=True):
    return subprocess.run(command, input=given, capture_output=True, check=check)


def import_with_torch_mlir(path):
    """Their text for a model, or None where their importer fails."""
    for supports_mutation in (False, True):
        try:
            module = fx.export_and_import(
                torch.export.load(path),
                import_symbolic_shape_expressions=True,
                experimental_support_mutation=supports_mutation,
            )
            return module.operation.get_asm(enable_debug_info=True).encode()
        except Exception as error:
            problem = str(error)[:80]
    print(f"{path.name}: torch-mlir cannot import it: {problem}")
    return None


def check_is_read(name, text):
    done = run(["part-opt"], text, check=False)
    assert not done.returncode, f"{name}: {done.stderr.decode()[:600]}"
    generic = ["torch-mlir-opt", "--mlir-print-op-generic"]
    assert run(generic, done.stdout).stdout == run(generic, text).stdout, name
    run(["torch-mlir-opt"], run(["part-opt", "--arm-partition"], text).stdout)


SCRATCH.mkdir(parents=True, exist_ok=True)
models = sorted(Path(sys.argv[2]).glob("*.pt2"))
models += [x for folder in sys.argv[3:] for x in Path(folder).glob("models/*.core.pt2")]
imported = 0
for path in models:
    if not (text := import_with_torch_mlir(path)):
        continue
    imported += 1
    check_is_read(path.name, text)
    if path.name in ("cnn.pt2", "classifier.pt2", "transformer.pt2"):
        (SCRATCH / "model.mlir").write_bytes(text)
        module = interpret.load(SCRATCH / "model.mlir", "--arm-partition")
        interpret.check(module, path.with_suffix(".npz"))
    # The corpus is larger, so it goes through the main pipeline only.
    for flags in STAGES[1:2] if ".core" in path.name else STAGES:
        staged = run(["torch-mlir-opt", *flags], text, check=False)
        if not staged.returncode and b"tm_tensor." not in staged.stdout:
            check_is_read(f"{path.name} {flags[-1]}", staged.stdout)
print(f"torch-mlir imported {imported} of {len(models)}")
assert imported > len(models) / 2
