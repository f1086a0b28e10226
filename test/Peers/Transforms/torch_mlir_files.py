# RUN: %python %s %t
"""What torch-mlir writes, with composite ops of its own choice, decomposes too."""

import sys
import warnings

import interpret
import torch
import zoo
from composite import composite_ops
from torch_mlir import fx

warnings.simplefilter("ignore")
for name in ("beit", "bloom", "dinov2", "mambaout", "t5", "volo", "wav2vec2"):
    model, answers = zoo.export(name, sys.argv[1])
    for output_type in ("raw", "torch"):
        written = fx.export_and_import(
            torch.export.load(model), output_type=output_type
        )
        path = model.with_suffix(f".{output_type}.mlir")
        path.write_text(str(written))
        module = interpret.load(path, "--decompose-aten")
        assert not composite_ops(module), (path, composite_ops(module))
        interpret.check(module, answers)
