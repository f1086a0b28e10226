"""Saves an export as torch-mlir writes it: as imported, and for its backends."""

import torch
from torch_mlir import fx

FORMS = ("raw", "torch")
TO_LINALG = (
    "--pass-pipeline=builtin.module(torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline)"
)


def save_form(model, form, folder):
    program = torch.export.load(model)
    # torch-mlir cannot import a buffer that is not persistent.
    for spec in program.graph_signature.input_specs:
        if spec.persistent is False:
            program.state_dict[spec.target] = program.constants.pop(spec.target)
            spec.persistent = True
    path = folder / f"{model.stem}.{form}.mlir"
    path.write_text(str(fx.export_and_import(program, output_type=form)))
    return path
