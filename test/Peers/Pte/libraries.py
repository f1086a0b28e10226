# RUN: rm -rf %t && mkdir %t && %python %s %t %models
"""The report names the kernels and libraries that ExecuTorch's own lists name."""

import sys
from pathlib import Path

import executorch
import torch
import yaml
from eager import Model, save
from executorch.codegen.tools import selective_build
from part import report

folder, models = map(Path, sys.argv[1:])
wheel = Path(executorch.__path__[0])


def kernels_of(path):
    entries = yaml.safe_load((wheel / "kernels" / path).read_text())
    return {
        f"aten::{x['op']}" if "op" in x else x["func"].partition("(")[0]
        for x in entries
    }


LISTED = {
    "portable": kernels_of("portable/functions.yaml"),
    "quantized": kernels_of("quantized/quantized.yaml"),
}


def libraries_of(*sources):
    path = folder / "model.pte"
    flags = ["--compile-partitions", f"--export-program=file={path}"]
    program = report(*sources, *flags)["program"]
    # A selective build takes its kernels from the file, with this reader.
    selected = selective_build._get_program_from_buffer(path.read_bytes())
    assert set(selective_build._get_program_operators(selected)) == set(
        program["kernels"]
    )
    selective_build._get_io_metadata_for_program_operators(selected)
    libraries = {x["name"]: set(x["kernels"]) for x in program["kernel_libraries"]}
    for name, listed in LISTED.items():
        assert libraries.get(name, set()) == listed.intersection(program["kernels"])
    return libraries


for model in sorted(models.glob("*.pt2")):
    assert set(libraries_of(model)) <= set(LISTED), model
assert not libraries_of(models / "cnn.pt2", "--xnnpack-partition")
assert libraries_of(*(f"--method={x}={models}/kv_cache.pt2" for x in "ab"))

image = torch.randn(1, 2, 8, 3).movedim(-1, 1)
spectrum = Model(lambda x: torch.fft.irfft(torch.fft.rfft(x.sin()), 8))
found = libraries_of(save(spectrum, (image,), folder / "fft.pt2", core=True))
assert found["optimized"] == {"aten::_fft_r2c.out", "aten::_fft_c2r.out"}, found
