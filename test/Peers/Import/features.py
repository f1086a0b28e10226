# RUN: %python %s %t
"""Files that PyTorch really writes, beyond those of the bundled models."""

import io
import subprocess
import sys
import unittest
import zipfile
from pathlib import Path

import interpret
import torch
from eager import Model, compare, refusal, save
from torch import nn
from torch._higher_order_ops.map import map as torch_map
from torch.export import Dim
from torch.testing._internal.two_tensor import TwoTensor

FOLDER = Path(sys.argv.pop())
FOLDER.mkdir(parents=True, exist_ok=True)
PATH = FOLDER / "model.pt2"
torch.manual_seed(0)


@torch.library.custom_op("tests::bump", mutates_args=["target"])
def bump(target: torch.Tensor, step: int) -> None:
    target.add_(step)


def imported(path):
    done = subprocess.run(["part-opt", path], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    subprocess.run(
        ["torch-mlir-opt", "-o", "/dev/null"], input=done.stdout, text=True, check=True
    )
    return done.stdout, done.stderr


def with_pickled_weights(path, state):
    """Gives an archive the layout of PyTorch 2.8."""
    with zipfile.ZipFile(path) as old:
        entries = {x: old.read(x) for x in old.namelist() if "/weights/" not in x}
    torch.save(state, pickled := io.BytesIO())
    entries["model/data/weights/model.pt"] = pickled.getvalue()
    with zipfile.ZipFile(path, "w") as new:
        for name, contents in entries.items():
            new.writestr(name, contents)


class Features(unittest.TestCase):
    def check(self, model, *calls, **options):
        for core in False, True:
            compare(model, save(model, calls[0], PATH, core, **options), *calls)
            imported(PATH)

    def test_archive_of_the_newest_release_in_the_docs(self):
        self.check(nn.Linear(3, 2), (torch.randn(4, 3),))
        with zipfile.ZipFile(PATH) as archive:
            program = archive.read("model/models/model.json")
        self.assertIn(b'"torch_version": "2.16.', program)

    def test_every_dtype_and_layout_raw_and_pickled(self):
        base = (torch.rand(6, 8) * 9).floor()
        state = {}
        for index, dtype in enumerate(interpret.DTYPES.values()):
            whole = base.to(dtype, copy=True)
            state |= {f"a{index}": whole, f"b{index}": whole.t()[1::2]}
            state[f"c{index}"] = whole[2, 3:5]
        model = Model(lambda self: tuple(getattr(self, x) for x in state), **state)
        torch.export.save(torch.export.export(model, ()), PATH)
        for _ in "raw", "pickled":
            results = interpret.load(PATH).run([])
            for got, wanted in zip(results, state.values(), strict=True):
                self.assertEqual(
                    (got.dtype, got.tolist()), (wanted.dtype, wanted.tolist())
                )
            with_pickled_weights(PATH, model.state_dict())

    def test_nested_inputs(self):
        model = Model(lambda d, pair: {"y": d["a"] + pair[0] * pair[1], "x": d["a"]})
        self.check(model, ({"a": torch.randn(2)}, [torch.randn(2), torch.randn(2)]))

    def test_bools_and_complex_numbers_as_scalars(self):
        def f(x):
            mask = x > 0
            flags = torch.full((3,), True), mask * True, mask.masked_fill(mask, False)
            return *flags, x + True, torch.where(mask, mask, False), x * (1 + 2j)

        self.check(Model(f), (torch.randn(3),))

    def test_arithmetic_on_derived_sizes(self):
        def f(x, y):
            n = x.shape[0]
            sizes = n // 2 + 1, n % 3 + 2, torch.sym_max(n, 6), y.shape[0] - n
            return [x.new_ones(size) for size in sizes], x * (1 / n), x * n**2

        n = Dim("n", min=4, max=99)
        calls = [(torch.randn(k), torch.randn(2 * k + 1)) for k in (5, 9)]
        self.check(Model(f), *calls, dynamic_shapes=(({0: n}, {0: 2 * n + 1}),))
        self.assertIn("(s0 * 2 + 1)", imported(PATH)[0])

    def test_nested_control_flow(self):
        def f(x):
            def loop(t):
                start = torch.zeros((), dtype=torch.int64), t
                return torch.while_loop(
                    lambda i, _: i < 3, lambda i, u: (i + 1, u * x), start
                )[1]

            return torch.cond(x.sum() > 0, loop, torch.neg, (x + 1,))

        self.check(Model(f), (torch.rand(3),), (-torch.rand(3),))

    def test_branches_of_different_sizes(self):
        def f(x):
            return torch.cond(x.sum() > 0, lambda t: t[:2] * 2, lambda t: t + 1, (x,))

        self.check(Model(f), (torch.rand(3),), (-torch.rand(3),))

    def test_data_dependent_sizes(self):
        model = Model(lambda x: (x[x > 0].reshape(-1, 1) * 2, x.nonzero()))
        self.check(model, (torch.randn(9),), (torch.randn(9),))

    def test_map_keeps_its_graph(self):
        model = Model(lambda x: torch_map(lambda row: row.sin(), x))
        text, _ = imported(save(model, (torch.randn(3, 2),), PATH))
        self.assertRegex(
            text, r'(?s)"torch.higher_order.map_impl".*aten.sin.*terminator'
        )

    def test_functionalized_custom_op(self):
        def f(x):
            y = x * 2
            bump(y, 3)
            bump(y[1:], 4)
            return y

        text, _ = imported(save(Model(f), (torch.randn(3),), PATH, core=True))
        self.assertRegex(text, '"torch.tests.bump".*part.functionalized')
        self.assertIn("torch.higher_order.auto_functionalized", text)

    def test_model_on_the_meta_device(self):
        with torch.device("meta"):
            text, errors = imported(save(nn.Linear(8, 8), (torch.ones(8),), PATH))
        self.assertIn("dense_resource<weight>", text)
        self.assertIn("2 of the weights", errors)

    def test_tensor_subclass_is_absent(self):
        model = nn.Linear(8, 8)
        model.weight = nn.Parameter(TwoTensor(torch.ones(8, 8), torch.ones(8, 8)))
        _, errors = imported(save(model, (torch.ones(8),), PATH))
        self.assertRegex(errors, "1 of the weights.*needs the Python code of")

    def test_other_files_are_named(self):
        model = nn.Linear(2, 2)
        torch.save(model.state_dict(), PATH)
        self.assertIn("torch.save checkpoint", refusal(PATH))
        torch.save(model, PATH, _use_new_zipfile_serialization=False)
        self.assertIn("torch.save checkpoint", refusal(PATH))


unittest.main()
