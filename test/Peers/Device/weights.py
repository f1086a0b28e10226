# REQUIRES: sme
# RUN: rm -rf %t && %python %s %t
"""XNNPACK's constants outlive the loading, and no two layers mix up their weights."""

from dataclasses import replace
from pathlib import Path

import runtime
import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401  (defines q and dq)
from device import ALL_SETTINGS, HOST, PHONE, Settings
from device_checks import (
    ALL_CPUS,
    FOLDER,
    XNNPACK,
    compare,
    device_of,
    error,
    run_checks,
    write,
)
from eager import Model
from graph_builder import Graph
from part import opt, report
from random_programs import fq
from torch import nn, randn

F = nn.functional
TESTS = Path(__file__).parents[2]


def assert_one_call(flag=XNNPACK):
    found = report(FOLDER / "model.pt2", flag, "--compile-partitions")["program"]
    assert [(x["delegate_calls"], x["kernel_calls"]) for x in found["methods"]] == [
        (1, 0)
    ], found


def check_constants_that_are_read_in_place():
    def function(self, x):
        y = F.prelu(self.norm(self.layer(x)), self.slopes) * 3 + self.rows
        y = torch.cat([y, self.rows]).maximum(self.rows[0])
        return y, self.rows @ y.T, y[None] @ self.batch, fq(x, 0.1) + fq(self.rows, 0.1)

    parts = {"layer": nn.Linear(32, 32), "norm": nn.LayerNorm(32), "slopes": randn(32)}
    model = Model(function, rows=randn(4, 32), batch=randn(2, 32, 3), **parts)
    x = (randn(4, 32),)
    path = write(model, x, XNNPACK)
    assert_one_call()
    compare(model, path, x, settings=ALL_SETTINGS)
    compare(model, path, x, cpus=ALL_CPUS)


def check_f16_filters_on_a_cpu_that_widens_them():
    """With the weight cache, XNNPACK would call a pointer that was never set."""

    def function(self, x):
        for _ in range(6):
            x = self.layer(x).atan()  # which splits the partition
        return x, self.window(x.view(1, 8, 8, 8))

    model = Model(function, layer=nn.Linear(256, 256), window=nn.Conv2d(8, 3, 3)).half()
    x = (randn(2, 256).half(),)
    for flag in XNNPACK, f"{XNNPACK}=f16-sums":
        path = write(model, x, flag)
        compare(model, path, x, 0.02, ALL_CPUS)
        compare(model, path, x, 0.02, settings=ALL_SETTINGS)
        assert len(report(FOLDER / "model.pt2", flag)["partitions"]) >= 6
        assert path.stat().st_size < 1.1 * model.layer.weight.nbytes


def check_reads_past_the_last_constant():
    """Arm's kernels read a whole vector for the last three of a row."""
    model, x = Model(lambda self, x: x + self.rows, rows=randn(32, 3)), randn(2, 32, 1)
    path = write(model, (x,), XNNPACK)
    compare(model, path, (x,), cpus=ALL_CPUS, settings=[PHONE, Settings("buffer")])


def check_reads_past_the_state():
    def function(self, x):
        return self.total.add_(x) * 2

    model, x = Model(function, total=randn(32, 3)), randn(32, 1)
    source = write(model, (x,)).with_suffix(".pt2")
    other = write(Model(torch.relu), (x,), name="other").with_suffix(".pt2")
    opt(source, f"--method=other={other}", XNNPACK, "-o", FOLDER / "both.pte")
    compare(model, FOLDER / "both.pte", (x,), cpus=ALL_CPUS)


def integers(*shape):
    return torch.randint(-127, 128, shape, dtype=torch.int8)


def dequantized(weight, scale=1 / 512):
    ops = torch.ops.quantized_decomposed
    return ops.dequantize_per_tensor(weight, scale, 0, -127, 127, torch.int8)


def quantized_uses(layer, weight, bias, grids):
    """One weight, with another scale and zero point before and after each use."""

    def function(self, x):
        return [
            fq(layer(fq(x, *before), dequantized(self.weight), self.bias), *after)
            for before, after in grids
        ]

    return Model(function, weight=weight, bias=bias)


GRIDS = [((0.03, 0), (0.05, 0)), ((0.03, 9), (0.05, 0)), ((0.03, 0), (0.08, -7))]
# One step of the coarsest output, of about a hundred.
STEP = 0.02


def check_an_integer_layer_at_several_scales():
    for layer, shape, x in [
        (F.linear, (128, 128), randn(4, 128)),
        (F.conv2d, (48, 64, 3, 3), randn(1, 64, 6, 6) / 2),
    ]:
        for bias in None, randn(shape[0]):
            model = quantized_uses(layer, integers(*shape), bias, GRIDS)
            path = write(model, (x,), XNNPACK)
            assert_one_call()
            compare(model, path, (x,), STEP, settings=ALL_SETTINGS)
            compare(model, path, (x,), STEP, cpus=ALL_CPUS)
            assert path.stat().st_size < 2 * model.weight.numel(), "stored once"


def check_a_filter_in_several_windows():
    def function(self, x):
        padded, w = F.pad(x, (1, 1, 1, 1)), self.filter
        return (
            [F.conv_transpose2d(x, w, stride=n) for n in (1, 2, 3)],
            F.conv2d(x, w),
            F.conv2d(x, w, dilation=2),
            F.conv2d(x, self.points, groups=8),
            F.conv2d(x, self.points, groups=8, padding=1),
            F.conv2d(padded, self.points, groups=8),
            F.conv2d(x, self.matrix[..., None, None]),
            F.linear(x, self.matrix),
            x @ self.matrix[None],
        )

    weights = {"points": randn(8, 1, 1, 1), "matrix": randn(8, 8)}
    model, x = Model(function, filter=randn(8, 8, 3, 3), **weights), randn(1, 8, 8, 8)
    path = write(model, (x,), XNNPACK)
    assert_one_call()
    compare(model, path, (x,), settings=ALL_SETTINGS)
    compare(model, path, (x,), cpus=ALL_CPUS)


def check_programs_with_one_weight():
    """The cache is the process's, and a file on disk outlives even that."""
    weight, x = integers(32, 32), randn(4, 32)
    orders = GRIDS[:1], GRIDS[1:2], GRIDS, GRIDS[::-1]
    models = [quantized_uses(F.linear, weight, None, grids) for grids in orders]
    paths = [write(m, (x,), XNNPACK, name=f"p{i}") for i, m in enumerate(models)]
    on_disk = replace(PHONE, cache_file=str(FOLDER / "packed"))
    for threads, settings in enumerate([PHONE, Settings("buffer"), on_disk, on_disk]):
        programs = [device_of(HOST, threads + 1).load(p, settings) for p in paths]
        for program in programs:
            program.load_method()
        for model, program in zip(models, programs, strict=True):
            with program:  # the later ones run after this is gone
                assert max(map(error, program.run(x), model(x))) <= STEP, settings
        device_of(HOST, threads + 1).stop()
    assert (FOLDER / "packed").stat().st_size


def check_more_constants_than_a_call_takes():
    graph = Graph()
    y = graph.input("3xf32")
    for i in range(4200):
        y = graph.op(None, "aten.add.Tensor", y, graph.weight("3xf32", i), 1)
        y = graph.op(None, "aten.add.Scalar", y, -i + 0.5, 1)
    opt(f"{XNNPACK}=require-full", "-o", FOLDER / "long.pte", text=graph.text(y))
    with device_of(HOST).load(FOLDER / "long.pte") as program:
        [got] = program.run(torch.tensor([1.0, 2, 3]))
    assert got.tolist() == [2101, 2102, 2103], got


def check_a_stored_module():
    """The first release that compiled for XNNPACK wrote it."""
    stored = TESTS / "Compatibility/Inputs/cond-xnnpack-v1.mlirbc"
    arrays = runtime.load_arrays(TESTS / "Inputs/models/cond.npz")
    path = FOLDER / "stored.pte"
    for flags in ["-o", path], [f"--export-program=file={path}", "-o=/dev/null"]:
        opt(stored, *flags)
        runtime.check(path, arrays, device_of(HOST).load)


if __name__ == "__main__":
    run_checks(globals())
