"""Runs stock mlir-opt's strict TOSA validation on every file in some folders."""

import subprocess
import sys
from pathlib import Path

paths = [path for folder in sys.argv[1:] for path in Path(folder).glob("*.mlir")]
texts = [path.read_text() for path in paths]
assert texts, "no partition was exported"
for path, text in zip(paths, texts, strict=True):
    assert "tosa.target_env" in text, f"{path} names no target"
    assert "!torch." not in text and "torch_c." not in text, f"{path} is not lowered"
subprocess.run(
    ["mlir-opt", "--split-input-file", "--tosa-validate=strict-op-spec-alignment"],
    input="\n// -----\n".join(texts),
    stdout=subprocess.DEVNULL,
    text=True,
    check=True,
)
