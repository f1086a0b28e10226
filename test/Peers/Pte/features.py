# RUN: %python %s %t
"""What a program can hold besides single ops, against eager PyTorch.

Further arguments name the checks to run.
"""

import copy
import subprocess
import sys
import warnings
from pathlib import Path

import runtime
import torch
from eager import Model, save
from executorch.exir._serialize._program import deserialize_pte_binary
from torch import cond, randn, tensor
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim
from torch.export.pt2_archive._package import package_pt2
from torch.utils import _pytree as pytree

F = torch.nn.functional
FOLDER = Path(sys.argv[1])
ROWS = {0: Dim("rows", max=12)}


def write(source):
    path = FOLDER / "model.pte"
    subprocess.run(["part-opt", source, "-o", path], check=True)
    return path


def plan_of(path):
    program = deserialize_pte_binary(path.read_bytes())
    return getattr(program, "program", program).execution_plan[0]


def arena_of(path):
    return sum(plan_of(path).non_const_buffer_sizes)


def assert_same(got, want):
    if isinstance(want, torch.Tensor):
        runtime.assert_close("", got, want, atol=1e-6)
    else:
        assert (type(got), got) == (type(want), want), (got, want)


@torch.no_grad()
def compare(model, path, calls, written=(), name="forward"):
    """Checks the written inputs, results and buffers of each call in turn."""
    model, method = copy.deepcopy(model), runtime.load_method(path, name)
    for inputs in calls:
        got = runtime.execute(method, pytree.tree_leaves(inputs))
        inputs = copy.deepcopy(inputs)
        results = pytree.tree_leaves(model(*inputs))
        wanted = [inputs[i] for i in written] + results
        for ours, theirs in zip(got, wanted, strict=True):
            assert_same(ours, theirs)


def check(function, *calls, shapes=None, written=(), **state):
    """Exports with the first call. `shapes` has an item for each input."""
    model = Model(function, **state)
    shapes = shapes and {"inputs": tuple(shapes)}
    path = write(save(model, calls[0], FOLDER / "model.pt2", dynamic_shapes=shapes))
    compare(model, path, calls, written)
    return path


def refusal(function, *inputs, shapes=None):
    shapes = shapes and {"inputs": tuple(shapes)}
    source = save(Model(function), inputs, FOLDER / "model.pt2", dynamic_shapes=shapes)
    command = ["part-opt", source, "-o", FOLDER / "refused.pte"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and not (FOLDER / "refused.pte").exists()
    return done.stderr


def rows(*counts, width=3):
    return [(randn(count, width),) for count in counts]


# Control flow


def check_branches():
    def nested(self, x, a, b):
        def inner(x):
            return cond(
                b, lambda x: (x + 1, x * 2), lambda x: (x.sin(), x.clone()), [x]
            )

        def plain(x):
            return x.clone(), self.weight.expand_as(x).clone()

        y, z = cond(a, inner, plain, [x])
        weight = cond(b, lambda: self.weight.clone(), lambda: x[0] * 3, [])
        return y, z.relu(), weight + 1, x

    flags = [(tensor(a), tensor(b)) for a in (True, False) for b in (True, False)]
    calls = [(randn(n, 3), *pair) for n in (4, 12, 2) for pair in flags]
    check(nested, *calls[:4], weight=randn(3))
    check(nested, *calls, shapes=[ROWS, None, None], weight=randn(3))


def check_branches_of_unlike_sizes():
    def function(x):
        y = cond(x.sum() > 0, lambda x: x.repeat(2, 1), lambda x: x[:1] * 2, [x])
        return y + 1, cond(x.shape[0] > 4, lambda x: x + 1, lambda x: x - 1, [x])

    calls = [(sign * torch.rand(n, 3),) for n in (4, 12, 2) for sign in (1, -1)]
    check(function, *calls, shapes=[ROWS])


def check_loops():
    def nested(x, count):
        def body(i, a, b, same):
            def step(k, c):
                return k + 1, cond(k > 0, lambda c: c * 0.5, lambda c: c + 1, [c])

            _, c = while_loop(lambda k, c: k < i, step, (i * 0, a))
            return i + 1, b.clone(), c + same, same.clone()

        start = tensor(0), x, x.cos(), x.sin()
        return *while_loop(lambda i, *_: i < count, body, start), x + 1

    check(nested, *[(randn(2, 3), tensor(n)) for n in (3, 0, 1, 4)])
    calls = [(randn(size, 3), tensor(n)) for size, n in [(4, 3), (12, 2), (2, 0)]]
    check(nested, *calls, shapes=[ROWS, None])


def check_swaps_in_a_loop():
    def function(a, b, c):
        def body(i, a, b, c):
            return (
                i + 1,
                b.clone(),
                c.T.clone(memory_format=torch.contiguous_format),
                a.clone(),
            )

        return while_loop(lambda i, *_: i < 4, body, (tensor(0), a, b, c))

    check(function, (randn(3, 3), randn(3, 3), randn(3, 3)))


def check_map_and_scan():
    def function(x, y):
        mapped = map_rows(lambda row, y: (row * y, row.sum()), x, y)
        return mapped, scan(lambda c, row: (c * y + row, c.sum()), y.cos(), x)

    calls = [(randn(n, 3), randn(3)) for n in (4, 12, 2)]
    check(function, calls[0])
    check(function, *calls, shapes=[ROWS, None])


# State


def check_state():
    def function(self, x):
        old, a = self.total.clone(), self.a.clone()
        self.total.add_(x).mul_(0.5)
        self.a.copy_(self.b)
        self.b.copy_(a)
        self.last.copy_(x)
        self.count.add_(1)
        return old, self.total + self.a, self.b, self.count, x.relu()

    state = {name: randn(2, 3) for name in ("total", "a", "b", "last")}
    check(function, *rows(2, 2, 2, 2), count=tensor(5), **state)


def check_states_of_one_value():
    def function(self, x):
        before = self.a * 2 + self.b
        self.a.add_(x)
        self.b.copy_(self.a)
        return before

    check(function, *rows(2, 2, 2), a=randn(2, 3), b=randn(2, 3))


def check_cache():
    def by_index(self, x, place):
        self.keys.index_copy_(1, place, x)
        self.values[:, place] = x * 2
        return (self.keys.sum(-1) + self.values.sum(-1)).softmax(-1)

    def by_slice(self, x, place):
        start = place.item()
        torch._check(start >= 0)
        torch._check(start < 64)
        self.keys[:, start : start + 1] = x
        self.values[:, start : start + 1] = x * 2
        return (self.keys.sum(-1) + self.values.sum(-1)).softmax(-1)

    for function in (by_index, by_slice):
        calls = [(randn(2, 1, 64), tensor([place])) for place in (3, 0, 63, 3)]
        path = check(function, *calls, keys=randn(2, 64, 64), values=randn(2, 64, 64))
        assert arena_of(path) <= 2 * 4 * 2 * 64 * 64 + 4096, arena_of(path)


def check_written_inputs():
    def function(x, y, z):
        old = x * 1
        x.add_(y)
        z[0] = y[1]
        return old, x, y

    calls = [tuple(randn(n, 3) for _ in range(3)) for n in (4, 12)]
    check(function, calls[0], written=[0, 2])
    check(function, *calls, shapes=[ROWS] * 3, written=[0, 2])


# Inputs and outputs


def check_constants_in_and_out():
    def function(x, count, scale, flag):
        y = x * scale + count if flag else x
        return y, None, y, x, 3, 0.5, True, torch.ones(2), x.shape[0]

    check(function, (randn(2, 3), 2, 0.5, True))
    calls = [(randn(n, 3), 2, 0.5, True) for n in (4, 7)]
    check(function, *calls, shapes=[ROWS, None, None, None])


def check_trees():
    class Nested(torch.nn.Module):
        def forward(self, pair, *, scale, more):
            return {"sum": pair["b"] + pair["a"][0], "rest": [scale * more, (more,)]}

    pair = {"b": randn(3), "a": [randn(3)]}
    keywords = {"more": randn(3), "scale": randn(1)}
    program = torch.export.export(Nested(), (pair,), keywords)
    torch.export.save(program, FOLDER / "model.pt2")
    path = write(FOLDER / "model.pt2")
    trees = plan_of(path).container_meta_type
    assert pytree.treespec_loads(trees.encoded_inp_str) == program.call_spec.in_spec
    assert pytree.treespec_loads(trees.encoded_out_str) == program.call_spec.out_spec
    inputs = pytree.tree_leaves(((pair,), keywords))
    got = runtime.execute(runtime.load_method(path), inputs)
    wanted = pytree.tree_leaves(Nested()(pair, **keywords))
    for ours, theirs in zip(got, wanted, strict=True):
        assert_same(ours, theirs)


# Sizes


def check_sizes_from_data():
    def function(x, count):
        n = count.item()
        torch._check(n >= 0)
        torch._check(n <= 6)
        return x[:n] * 2, torch.arange(n), torch.ones(n, 2).sum(), x * x[0, 0].item()

    check(function, *[(randn(6, 3), tensor(n)) for n in (3, 6, 0, 1)])
    message = refusal(lambda n: torch.zeros(n.item()), tensor(3))
    assert "torch._check(n <= N)" in message, message


def check_masks():
    def function(x):
        mask = x > 0
        chosen = x[mask]
        return (
            mask.nonzero(),
            chosen * 2,
            chosen.sum(),
            x[mask[:, 0]].cumsum(0),
            x.masked_select(mask),
            torch.where(mask),
        )

    calls = [*rows(4, 12), (torch.ones(12, 3),), (-torch.ones(2, 3),)]
    check(function, calls[0], (torch.ones(4, 3),), (-torch.ones(4, 3),))
    check(function, *calls, shapes=[ROWS])


def check_sizes_that_do_not_grow():
    def function(self, x):
        n = x.shape[0]
        padded = F.pad(x, [0, 0, 0, -n % 5])
        return padded * 2, self.table[n:] + 1, x.new_ones(n % 7), x.new_ones(20 - n)

    calls = rows(9, *range(2, 13))
    check(function, *calls, shapes=[{0: Dim.DYNAMIC(max=12)}], table=randn(20))
    assert "Dim(name, max=N)" in refusal(torch.sin, randn(4), shapes=[{0: Dim("n")}])


def check_arithmetic_on_sizes():
    def function(x):
        n = x.shape[0]
        root, least = torch.sym_float(n) ** 0.5, torch.sym_min(n, 5)
        numbers = n // 2, (3 - n) % 4, n**2, n / 4, root, least, torch.sym_int(n / 3)
        return [x * number for number in numbers], x.sum() + (n > 3 and 1)

    check(function, *rows(6, 12, 5), shapes=[{0: Dim.DYNAMIC(max=12)}])


def check_dynamic_layers():
    def function(self, x):
        y = F.conv3d(x, self.weight, stride=2, padding=1)
        y = F.conv_transpose3d(y, self.weight, stride=2)
        pools = F.avg_pool3d(y, 2), F.max_pool3d(y, 2, return_indices=True)
        return pools, F.instance_norm(x), x.sort(dim=2, stable=True), x.cumprod(2)

    calls = [(randn(2, 2, n, 4, 4),) for n in (7, 12, 9)]
    model = Model(function, weight=randn(3, 2, 3, 3, 3))
    shapes = {"inputs": ({2: Dim.DYNAMIC(max=12)},)}
    source = save(model, calls[0], FOLDER / "model.pt2", dynamic_shapes=shapes)
    compare(model, write(source), calls)


# Ops that have no samples with numbers


def check_random_and_complex():
    def spectrum(x):
        bins = torch.fft.rfft(x)
        return torch.view_as_real(bins), torch.fft.irfft(bins, 8)

    source = save(Model(spectrum), (randn(2, 8),), FOLDER / "model.pt2", core=True)
    compare(Model(spectrum), write(source), rows(2, width=8))

    def noise(x):
        return torch.rand_like(x), torch.rand_like(x), torch.randn_like(x)

    x = torch.ones(4000)
    path = write(save(Model(noise), (x,), FOLDER / "model.pt2"))
    a, b, normal = runtime.execute(runtime.load_method(path), [x])
    assert not torch.equal(a, b) and abs(a.mean() - 0.5) < 0.05
    assert abs(normal.mean()) < 0.1 and abs(normal.std() - 1) < 0.1


# Files


def check_tied_weight():
    def function(self, tokens):
        return F.linear(F.embedding(tokens, self.table).tanh(), self.table)

    table = torch.nn.Parameter(randn(500, 64))
    calls = [(torch.randint(500, (n, 2)),) for n in (2, 3)]
    path = check(function, *calls, shapes=[{0: Dim("n", max=3)}], table=table)
    assert path.stat().st_size < 1.1 * table.nbytes
    assert arena_of(path) < 0.2 * table.nbytes


def check_several_programs():
    layer = torch.nn.Linear(100, 200)
    models = {
        "encode": Model(lambda self, x: self.layer(x).relu(), layer=layer),
        "score": Model(lambda self, x: self.layer(x).sum(0), layer=layer),
    }
    inputs = {"encode": (randn(2, 100),), "score": (randn(3, 100),)}
    programs = {k: torch.export.export(models[k], inputs[k]) for k in models}
    package_pt2(str(FOLDER / "both.pt2"), exported_programs=programs)
    path = write(FOLDER / "both.pt2")
    for name, model in models.items():
        compare(model, path, [inputs[name]], name=name)
    assert path.stat().st_size < 1.1 * layer.weight.nbytes


def check_mlir_input():
    def function(self, x):
        self.total.add_(x.sum(0))
        return x @ self.weight + self.total

    state = {"total": randn(3), "weight": randn(3, 3)}
    direct = check(function, *rows(4, 12), shapes=[ROWS], **state).read_bytes()
    text = FOLDER / "model.mlir"
    subprocess.run(["part-opt", FOLDER / "model.pt2", "-o", text], check=True)
    assert write(text).read_bytes() == direct


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, function in list(globals().items()):
        if name.startswith("check_") and name in (sys.argv[2:] or [name]):
            print(name, flush=True)
            function()


if __name__ == "__main__":
    main()
