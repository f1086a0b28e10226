# RUN: rm -rf %t && %python %s %t
"""Several methods in one program, and the state that they have, against PyTorch."""

import copy
import itertools
import random

import part_opt
import runtime
import torch
from device import HOST, Settings
from device_checks import FOLDER, XNNPACK, device_of, error, run_checks
from eager import Model
from executorch.runtime import Runtime
from part import opt, report
from torch import nn, randn, tensor
from torch._higher_order_ops import while_loop
from torch.export import Dim, export
from torch.export.pt2_archive._package import package_pt2

SHARING = [Settings(guards_arenas=x, shares_arenas=True) for x in (True, False)]
APART = [Settings(guards_arenas=x) for x in (True, False)]
FUNCTIONS = {
    "step": lambda s, x: s.total.add_(s.layer(x)) * 1,
    "store": lambda s, x: s.cache.index_copy_(0, s.place.add_(1) % 8, x[None]).sum(0),
    "read": lambda s, x: s.total * x + s.cache.sum(0),
    "peek": lambda s, x: s.total,
    "reset": lambda s, x: s.total.mul_(0) + x,
    "count": lambda s, x: s.own.add_(x) * 2,
    "other": lambda s, x: (s.layer(x).repeat(64) * 7).cumsum(0),
}


def parts():
    state = {"total": randn(20), "cache": torch.zeros(8, 20), "place": tensor([2])}
    return Model(None, layer=nn.Linear(20, 20), own=randn(20), **state)


def method_of(model, name):
    """A module with the same buffers, whose `forward` is that function."""
    twin = copy.copy(model)
    twin.function = FUNCTIONS[name]
    return twin


def save_all(model, core=False):
    programs = {n: export(method_of(model, n), (randn(20),)) for n in FUNCTIONS}
    for name in programs:
        programs[name] = programs[name].run_decompositions() if core else programs[name]
        torch.export.save(programs[name], FOLDER / f"{name}.pt2")
    package_pt2(str(FOLDER / "all.pt2"), exported_programs=programs)
    return programs


@torch.no_grad()
def replay(model, run, names):
    model = copy.deepcopy(model)
    for name in names:
        x = randn(20)
        assert error(run(name, x), method_of(model, name)(x)) < 1e-4, (name, names)


def orders():
    """Each method runs first in one, and the others are loaded after it has run."""
    for seed, first in enumerate(FUNCTIONS):
        yield [first, *random.Random(seed).choices(list(FUNCTIONS), k=30)]


def check_shared_state():
    model, path = parts(), FOLDER / "model.pte"
    apart = [f"--method={name}={FOLDER}/{name}.pt2" for name in FUNCTIONS]
    for core, sources in (False, [FOLDER / "all.pt2"]), (False, apart), (True, apart):
        save_all(model, core)
        for flags in [], [XNNPACK]:
            opt(*sources, *flags, "-o", path)
            for settings, names in itertools.product(SHARING, orders()):
                with device_of(HOST).load(path, settings) as program:
                    replay(model, lambda n, x: program.run(x, method=n)[0], names)
            loaded = Runtime.get().load_program(path)
            replay(
                model,
                lambda n, x, loaded=loaded: loaded.load_method(n).execute([x])[0],
                next(orders()),
            )


def check_arenas_that_are_not_shared():
    """Each method then has a state of its own, which starts at its first value."""
    model, path = parts(), FOLDER / "model.pte"
    save_all(model)
    opt(FOLDER / "all.pt2", XNNPACK, "-o", path)
    for settings in APART:
        with device_of(HOST).load(path, settings) as program:
            for name in FUNCTIONS:
                replay(model, lambda n, x: program.run(x, method=n)[0], [name] * 3)
    program = report(FOLDER / "all.pt2", "--compile-partitions")["program"]
    assert {x["name"]: sorted(x["methods"]) for x in program["shared_states"]} == {
        "total": ["peek", "read", "reset", "step"],
        "cache": ["read", "store"],
    }


def check_python():
    model, path = parts(), FOLDER / "model.pte"
    programs = save_all(model)
    programs["read"] = FOLDER / "read.pt2"
    constants = {"ids": [2, 50257], "size": 2**40, "scale": 0.1, "is_on": True}
    constants |= {"none": [], "tiny": (1e-30, False, -3)}
    part_opt.compile(programs, constants=constants).save(path)
    sources = [f"--method={name}={FOLDER}/{name}.pt2" for name in FUNCTIONS]
    sources += [
        f"--constant-method={k}={list(x) if k == 'tiny' else x}"
        for k, x in constants.items()
    ]
    opt(*sources, XNNPACK, "-o", FOLDER / "command.pte")
    assert path.read_bytes() == (FOLDER / "command.pte").read_bytes()
    for settings in SHARING:
        with device_of(HOST).load(path, settings) as program:
            replay(model, lambda n, x: program.run(x, method=n)[0], next(orders()))
            for name, value in constants.items():
                wanted = list(value) if isinstance(value, list | tuple) else [value]
                for got in (
                    program.run(method=name),
                    runtime.load_method(path, name).execute([]),
                ):
                    assert repr(list(got)) == repr(wanted), (name, got)


def check_weights_are_stored_once():
    """One export looks rows up on the host, and the other multiplies in XNNPACK."""
    table, path = nn.Parameter(randn(500, 64)), FOLDER / "model.pte"
    models = {
        "embed": Model(lambda s, x: s.table[x], table=table),
        "score": Model(lambda s, x: nn.functional.linear(x, s.head), head=table),
    }
    inputs = {"embed": tensor([3, 499]), "score": randn(2, 64)}
    part_opt.compile({k: export(models[k], (inputs[k],)) for k in models}).save(path)
    assert path.stat().st_size < 1.1 * table.nbytes
    with device_of(HOST).load(path) as program:
        for name, x in inputs.items():
            assert error(program.run(x, method=name)[0], models[name](x)) < 1e-5


def check_loops_and_sizes_of_their_own():
    """Both exports have functions and symbols of the same names."""

    def repeat(factor):
        def function(x):
            body = lambda i, x: (i + 1, x * factor)  # noqa: E731
            return while_loop(lambda i, x: i < 3, body, (tensor(0), x))[1]

        shapes = {"inputs": ({0: Dim("n", max=4 * factor)},)}
        return export(Model(function), (randn(3),), dynamic_shapes=shapes)

    path = FOLDER / "model.pte"
    part_opt.compile({"twice": repeat(2), "thrice": repeat(3)}).save(path)
    with device_of(HOST).load(path) as program:
        assert program.run(torch.ones(8), method="twice")[0].tolist() == [8] * 8
        assert program.run(torch.ones(12), method="thrice")[0].tolist() == [27] * 12


if __name__ == "__main__":
    run_checks(globals())
