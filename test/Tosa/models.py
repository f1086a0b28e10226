# RUN: %python %s %t %models
"""Every model in a folder lowers, validates and computes PyTorch's answers.

Further arguments are specs to try in place of the default.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

WHOLE = "resnet18 mobilenet_v2 mobilenet_v3_small squeezenet unet super_resolution cnn"
ONE_FOR_PRODUCTS = "vit bert gpt2 llama transformer"


def run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def check_partitions(name, host, partitions):
    if name in WHOLE.split():
        assert len(partitions) == 1 and "torch.aten" not in host, name
    if name in ONE_FOR_PRODUCTS.split():
        assert sum("tosa.matmul" in text for text in partitions) == 1, name
        products = r"torch\.aten\.(\w*mm|matmul|linear|scaled_dot)"
        assert not re.search(products, host), name
    if name == "resnet18":
        assert partitions[0].count("tosa.transpose ") <= 3
        # The pool may be a mean, which multiplies.
        assert partitions[0].count("tosa.mul ") <= 1, "a batch norm is not folded"


def check(model, spec, folder):
    name = model.name.partition(".")[0]
    print(model.name, spec, flush=True)
    lowered = folder.with_suffix(".lowered")
    partition = "--arm-partition" + (f"=tosa-spec={spec}" if spec else "")
    export = f"--export-partitions=dir={folder}"
    run("part-opt", model, partition, "--lower-to-tosa", export, "-o", lowered)
    partitions = [path.read_text() for path in folder.glob("*.mlir")]
    if not spec:
        check_partitions(name, lowered.read_text(), partitions)
    if partitions:
        run(sys.executable, Path(__file__).parent / "Inputs/validate.py", folder)
    # A custom op cannot run, and quantized models have a tolerance of their own.
    if partitions and not re.search("custom_op|qdq|quantized", name):
        answers = model.with_name(name + ".npz")
        run("part-run", lowered, f"--input={answers}", f"--expect={answers}")


scratch, models = Path(sys.argv[1]), sorted(Path(sys.argv[2]).glob("*.pt2"))
assert models
shutil.rmtree(scratch, ignore_errors=True)
scratch.mkdir(parents=True)
for i, spec in enumerate(sys.argv[3:] or [""]):
    for model in models:
        check(model, spec, scratch / f"{i}-{model.stem.replace('.', '-')}")
