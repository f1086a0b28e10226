# RUN: %python %s %t %models %corpus
"""IREE compiles a partitioned model, and it runs right."""

import sys
import warnings
from pathlib import Path

import numpy as np
from forms import save_form
from iree import compiler, runtime
from part import opt

FOLDER = Path(sys.argv[1])


def run(text, inputs):
    program = compiler.compile_str(
        text,
        target_backends=["llvm-cpu"],
        input_type="torch",
        extra_args=["--iree-llvmcpu-target-cpu=generic"],
    )
    results = runtime.load_vm_flatbuffer(program, driver="local-sync").main(*inputs)
    return np.asarray(results[0] if isinstance(results, tuple) else results)


warnings.simplefilter("ignore")
FOLDER.mkdir(parents=True, exist_ok=True)
cases = [(Path(sys.argv[2], "transformer.pt2"), "--xnnpack-partition")]
for corpus in sys.argv[3:]:
    cases += [
        (Path(corpus, "models/vit.pt2"), "--arm-partition"),
        (Path(corpus, "models/llama.pt2"), "--xnnpack-partition"),
        (Path(corpus, "models/unet.pt2"), "--mps-partition"),
    ]
for model, flag in cases:
    arrays = np.load(model.with_suffix(".npz"))
    text = opt(save_form(model, "raw", FOLDER), flag)
    assert "part.backend" in text
    got = run(text, [arrays[k] for k in arrays if k.startswith("input_")])
    wanted = arrays["output_0"]
    assert abs(got - wanted).max() <= 1e-4 * abs(wanted).max(), model
