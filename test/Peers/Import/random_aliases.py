# RUN: %python %s %t
"""Seeded programs of views, copies and writes compute what eager does."""

import random
import sys

import torch
from eager import Model, compare, save

PROGRAMS, STEPS = 150, 24


def random_view(pick, tensor):
    """The text of an expression on `{}`, which may give a view or a copy."""
    shape = list(tensor.shape)
    choices = [".unsqueeze(0)", ".reshape(-1)", ".contiguous()", ".detach()"]
    choices += [".squeeze()", ".ravel()", ".clone()", ".float()", " * 2"]
    if shape:
        dim, other = pick.randrange(len(shape)), pick.randrange(len(shape))
        size = shape[dim]
        start = pick.randrange(size)
        step = pick.randint(1, size)
        before = ":, " * dim
        choices += 2 * [
            f"[{before}{start}::{pick.randint(1, 2)}]",
            f".select({dim}, {start - pick.choice([0, size])})",
            f".narrow({dim}, {start - pick.choice([0, size])}, {pick.randint(1, size - start)})",
            f".transpose({dim}, {other})",
            f".movedim({dim}, {other})",
            f".permute({[d - pick.choice([0, len(shape)]) for d in pick.sample(range(len(shape)), len(shape))]})",
            f".reshape({pick.sample(shape, len(shape))})",
            f".flatten({min(dim, other)}, {max(dim, other)})",
            f".split({step}, {dim})[{start // step}]",
            f".unbind({dim - len(shape)})[{start}]",
        ]
        if dim != other:
            choices.append(f".diagonal(0, {dim}, {other})")
        if size % 2 == 0:
            choices.append(f".unflatten({dim}, (2, -1))")
    return "{}" + pick.choice(choices)


def random_program(pick):
    names = ["x", "self.state"]
    scope = {"x": torch.zeros(2, 4, 6), "self": Model(None, state=torch.zeros(6, 4))}
    lines = []
    for step in range(STEPS):
        target = pick.choice(names[-4:] if pick.random() < 0.6 else names)
        if pick.random() < 0.6:
            view = random_view(pick, eval(target, scope)).format(target)
            names.append(f"v{step}")
            lines.append(f"v{step} = {view}")
        else:
            source = f"{pick.choice(names)}.max() + {step}"
            write = pick.choice(["add_({})", "copy_({})", "mul_(-1).sub_({})"])
            lines.append(f"{target}.{write.format(source)}")
        exec(lines[-1], scope)
    results = ", ".join(f"{name} + 0" for name in pick.sample(names, 4))
    return "def f(self, x):\n " + "\n ".join([*lines, f"return {results}"])


for seed in range(PROGRAMS):
    torch.manual_seed(seed)
    source, scope = random_program(random.Random(seed)), {}
    exec(source, scope)
    model, inputs = Model(scope["f"], state=torch.randn(6, 4)), (torch.randn(2, 4, 6),)
    try:
        compare(model, save(model, inputs, f"{sys.argv[1]}/{seed}.pt2"), inputs, inputs)
    except Exception:
        print(f"seed {seed}:\n{source}")
        raise
