"""Compares what part-opt imports from an export with the model run eagerly."""

import copy
import subprocess
from pathlib import Path

import interpret
import torch
from torch.utils import _pytree as pytree


class Model(torch.nn.Module):
    """A function as a module. It gets the module first if there is any state."""

    def __init__(self, function, **state):
        super().__init__()
        self.function, self.has_state = function, bool(state)
        for name, value in state.items():
            is_buffer = type(value) is torch.Tensor
            setattr(self, name, torch.nn.Buffer(value) if is_buffer else value)

    def forward(self, *inputs):
        return self.function(*[self][: self.has_state], *inputs)


def save(model, inputs, path, core=False, **options):
    program = torch.export.export(
        copy.deepcopy(model), copy.deepcopy(inputs), **options
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    torch.export.save(program.run_decompositions() if core else program, path)
    return path


@torch.no_grad()
def compare(model, path, *calls):
    """Checks results, written inputs and buffers after each call in turn."""
    model, module = copy.deepcopy(model), interpret.load(path)
    for op in module.ops():
        if op.name.startswith("torch.aten."):
            assert not interpret.overload(op.name)._schema.is_mutable, op.name
    initial = {name: buffer.clone() for name, buffer in model.named_buffers()}
    for inputs in calls:
        theirs, ours = copy.deepcopy(inputs), copy.deepcopy(inputs)
        torch.manual_seed(0)
        expected = pytree.tree_leaves(model(*theirs)) + pytree.tree_leaves(theirs)
        torch.manual_seed(0)
        actual = module.run(pytree.tree_leaves(ours)) + pytree.tree_leaves(ours)
        for name, buffer in model.named_buffers():
            expected.append(buffer)
            actual.append(module.state.get(name, initial[name]))
        for got, wanted in zip(actual, expected, strict=True):
            if isinstance(wanted, torch.Tensor):
                interpret.assert_matches(got, wanted, 1e-5)
            else:
                assert got == wanted, (got, wanted)


def refusal(path):
    done = subprocess.run(["part-opt", path], capture_output=True, text=True)
    assert done.returncode == 1 and not done.stdout, f"{path} was not refused"
    return done.stderr
