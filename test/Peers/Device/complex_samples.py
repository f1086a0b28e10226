# RUN: rm -rf %t && env TORCH_CPP_LOG_LEVEL=ERROR %python %s %t
"""Every op on complex numbers is right or refused, on PyTorch's own samples.

Further arguments limit the run to the ops whose names hold one of them.
"""

import random
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pins
import torch
from device import Device
from eager import Model
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves

SAMPLES = 2
# These are not determined, or read a number as they are exported.
UNCHECKED = re.compile("empty|rand|normal|uniform|sparse|dropout|tensor_split")
FOLDER, WORDS = Path(sys.argv[1]), sys.argv[2:]


def exported(info, sample):
    """Saves the call, and returns its tensors and results. Returns None if it fails."""
    leaves, spec = tree_flatten((sample.input, sample.args, sample.kwargs))

    def call(*tensors):
        given = iter(tensors)
        filled = [next(given) if torch.is_tensor(x) else x for x in leaves]
        first, args, kwargs = spec.unflatten(filled)
        return [x.resolve_conj() for x in tree_leaves(info.op(first, *args, **kwargs))]

    try:
        inputs = [
            x.resolve_conj().contiguous() for x in filter(torch.is_tensor, leaves)
        ]
        results = call(*(x.clone() for x in inputs))
        program = torch.export.export(Model(call), tuple(x.clone() for x in inputs))
        torch.export.save(program, FOLDER / "model.pt2")
    except Exception:
        return None
    return inputs, results


def matches(device, flags, inputs, results):
    """Returns False if it is refused."""
    command = ["part-opt", FOLDER / "model.pt2", *flags, "-o", FOLDER / "model.pte"]
    status = subprocess.run(command, capture_output=True, check=False).returncode
    assert status in (0, 1)
    if status:
        return False
    with device.load(FOLDER / "model.pte") as program:
        found = program.run(*inputs)[-len(results) :]
    for got, want in zip(found, results, strict=True):
        scale = 1 + float(want.to(torch.complex128).abs().nan_to_num(0, 0).sum())
        torch.testing.assert_close(
            got, want, rtol=1e-3, atol=1e-5 * scale, equal_nan=True
        )
    return True


def main():
    warnings.simplefilter("ignore")
    random.seed(0)
    FOLDER.mkdir()
    device, count, problems = Device(), 0, []
    for info in op_db:
        if UNCHECKED.search(info.name) or not re.search("|".join(WORDS), info.name):
            continue
        dtypes = [torch.complex64] + [torch.float32] * ("fft" in info.name)
        for dtype in filter(info.supported_dtypes("cpu").__contains__, dtypes):
            samples = list(info.sample_inputs("cpu", dtype))
            for sample in random.sample(samples, min(len(samples), SAMPLES)):
                call = exported(info, sample)
                for flags in ([], ["--xnnpack-partition"]) if call else ():
                    try:
                        count += matches(device, flags, *call)
                    except AssertionError as error:
                        problems.append(f"{info.name} {sample.summary()} {error}")
    print(*problems, sep="\n")
    assert not problems
    if not WORDS:
        pins.check("complex", {"programs": count})


main()
