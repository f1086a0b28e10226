"""Checks a .pte against what was saved beside its model: NAME.npz, with PyTorch's
numbers, and for a random program NAME.json, with its source.
"""

import re

import runtime
from random_programs import SCOPE, load_source

# What the docs say is refused, of all that a random program may hold.
REFUSALS = re.compile(
    r"cannot follow the write|elements share memory|changes the shape of an input"
    r"|adaptive_max_pool|upsample_bicubic2d"
)
# Rounding moves a step here and there, and steps add up.
QUANTIZED_SHARE = 0.03


def in_folders(folders):
    """Export/delegates.py has the kernel of the one that is left out."""
    found = [x for folder in folders for x in sorted(folder.glob("*.pt2"))]
    return [x for x in found if not x.name.startswith("custom_op.")]


def check(model, path, load=runtime.Desktop):
    name = model.stem.removesuffix(".core")
    arrays = runtime.load_arrays(model.with_name(f"{name}.npz"))
    if not model.with_suffix(".json").exists():
        share = QUANTIZED_SHARE if re.search("qdq|quantized", name) else None
        runtime.check(path, arrays, load, rtol=share)
    elif (source := load_source(model)).kind == "quantized":
        check_steps(source, path, load)
    else:
        share = 1e-2 if "float16" in repr(source) else 1e-4
        runtime.check(path, arrays, load, rtol=share, atol=share / 10)


def check_steps(source, path, load):
    """A step is lost or won in each op, so each is judged on the inputs that it had."""
    values = source.tensors()
    with load(path) as program:
        results = program.run(*(values[name] for name in source.inputs))
    for line, got in zip(source.lines, results, strict=True):
        name, _, text = line.partition(" = ")
        want = eval(text, dict(SCOPE), values)
        runtime.assert_close(line, got, want, atol=source.steps.get(name, 0) * 1.01)
        values[name] = got
