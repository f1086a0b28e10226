# RUN: rm -rf %t && mkdir %t
# RUN: %python %s %t %models %corpus
"""Delegates and custom kernels get the calls that they expect, in the runtime."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import executorch
import runtime
import torch
from executorch.exir._serialize._program import deserialize_pte_binary
from part import opt

folder, models, *corpus = map(Path, sys.argv[1:])
inputs = Path(__file__).with_name("Inputs")
wheel = Path(executorch.__path__[0])


def load_extensions():
    library = folder / "extensions.so"
    headers = wheel / "include"
    subprocess.check_call(
        [
            "c++",
            "-std=c++17",
            "-shared",
            "-fPIC",
            inputs / "extensions.cpp",
            "-o",
            library,
        ]
        + ["-DC10_USING_CUSTOM_GENERATED_MACROS", f"-isystem{headers}"]
        + [f"-I{headers}/executorch/runtime/core/portable_type/c10"]
        + [wheel / "lib/libexecutorch.so", f"-Wl,-rpath,{wheel}/lib"]
    )
    register = ctypes.CDLL(str(library)).registerExtensions
    register.restype = ctypes.c_bool
    assert register()


def plan_of(data):
    return deserialize_pte_binary(data).program.execution_plan[0]


def check(model, *flags, **limits):
    """Returns the program's plan."""
    path = folder / "model.pte"
    opt(model, *flags, "-o", path)
    arrays = runtime.load_arrays(model.with_name(model.name.split(".")[0] + ".npz"))
    runtime.check(path, arrays, **limits)
    return plan_of(path.read_bytes())


def compiled(backend):
    return (
        f"--compile-partitions=backend={backend} command={sys.executable} "
        f"flags={inputs}/nesting_compiler.py"
    )


def outside_compilers():
    for backend, name in ("mps", "MPSBackend"), ("neuropilot", "NeuropilotBackend"):
        for model in "classifier", "cond", "kv_cache":
            partition = f"--{backend}-partition=compile-specs={{speed=high}}"
            plan = check(models / f"{model}.pt2", partition, compiled(backend))
            assert {x.id for x in plan.delegates} == {name}
            [spec] = plan.delegates[0].compile_specs
            assert (spec.key, spec.value) == ("speed", b"high")


def nested_programs():
    for model in "cnn", "cond", "while_loop", "kv_cache", "dynamic":
        plan = check(models / f"{model}.pt2", "--executor-partition")
        assert {x.id for x in plan.delegates} == {"ExecutorBackend"}
    export = f"--export-partitions=dir={folder} format=blob"
    flags = ["--mps-partition", "--executor-partition", compiled("mps")]
    plan = check(models / "classifier.pt2", *flags, export.replace("format=blob", ""))
    assert [x.id for x in plan.delegates] == ["ExecutorBackend"] and not plan.operators

    # Taken out of its file, it runs by itself.
    outer = deserialize_pte_binary((folder / "model.pte").read_bytes()).program
    blob = outer.backend_delegate_data[plan.delegates[0].processed.index].data
    assert {x.id for x in plan_of(blob).delegates} == {"MPSBackend"}
    (folder / "inner.pte").write_bytes(blob)
    arrays = runtime.load_arrays(models / "classifier.npz")
    results = runtime.load_method(folder / "inner.pte").execute([arrays["input_0"]])
    manifest = json.loads((folder / "manifest.json").read_text())["partitions"]
    [outputs] = [x["outputs"] for x in manifest if x["backend"] == "executor"]
    for result, port in zip(results, outputs, strict=True):
        name = f"output_{port['model_output']}"
        runtime.assert_close(name, result, arrays[name])


@torch.library.custom_op("corpus::scaled_softsign", mutates_args=())
def scaled_softsign(x: torch.Tensor, scale: float) -> torch.Tensor:
    return scale * x / (1 + x.abs())


scaled_softsign.register_fake(lambda x, scale: torch.empty_like(x))


class Custom(torch.nn.Module):
    def forward(self, x):
        return scaled_softsign(x + 1, 2.5) * x


def custom_ops():
    x = torch.randn(4, 8)
    for shapes in None, ({0: torch.export.Dim("rows", max=9)},):
        program = torch.export.export(Custom(), (x,), dynamic_shapes=shapes)
        torch.export.save(program, folder / "custom.pt2")
        opt(folder / "custom.pt2", "-o", folder / "custom.pte")
        given = torch.randn(9, 8) if shapes else x
        runtime.check(
            folder / "custom.pte", {"input_0": given, "output_0": Custom()(given)}
        )
    for place in corpus:
        for name in "custom_op.pt2", "custom_op.core.pt2":
            check(place / "models" / name)


load_extensions()
outside_compilers()
nested_programs()
custom_ops()
