"""Runs a saved harsh program on one target, and judges what it gives."""

import contextlib
import functools
import re
import tempfile
from pathlib import Path

import numpy as np
import runtime
import torch
from device import Device, DeviceError, Settings
from random_programs import SCOPE
from rounding import InF64, Jitter, outliers
from source_check import Refused, Wrong, run

# A target is a partition pass, and the CPU that runs the .pte. TOSA runs in part-run.
TARGETS = {
    "host": ([], "host"),
    "xnnpack": (["--xnnpack-partition"], "host"),
    "cortex-a76": (["--xnnpack-partition"], "cortex-a76"),
    "tosa-1.0": (["--arm-partition"], None),
    "tosa-1.1": (["--arm-partition=tosa-spec=TOSA-1.1+INT+FP+bf16+int64+shape"], None),
}
TESTS_FOR_NAN = re.compile(r"isnan|isfinite|nan_to_num|nansum|fmax|(\w+) [!=]= \1\b")
# For these ops, which results an infinite or NaN operand makes NaN depends on how a
# kernel multiplies out. PyTorch folds a norm's weight into its mean. The docs name
# XNNPACK's, and MLIR's lowering in part-run fills a transposed kernel with zeros.
SPREADS = {
    "": r"norm\(\w+, .*\b{}\b",
    "--xnnpack-partition": r"conv(_transpose)?\dd\({}\b|interpolate\({},.*linear",
    "--arm-partition": r"conv_transpose\dd\({}\b",
}
# PyTorch's own decompositions write through an expand by adding a difference, which
# rounds, and through an unfold they zero what no window covers.
LOSSY_IN_CORE = re.compile(r"(expand|unfold).*_\(")
# What these make of whole numbers is exact, if it is whole too.
KEEPS_WHOLE = re.compile(
    r"v\d+ = (\S+ [-+*/@] \S+|\w+\.(abs\(\)\.sqrt|sum)\(.*|F\.linear.*)"
)
FEW_RUNS, MANY_RUNS = 4, 48
device_of = functools.cache(Device)


def method_calls(source):
    return ["forward", "second", "forward"] if source.second_method else ["forward"]


def in_pytorch(source, is_alt, mode=None, widens=False):
    """What each call gives and the state after them, by the call and the name."""
    values, results = source.tensors(is_alt), {}
    if widens:
        values = {
            k: x.double() if x.is_floating_point() else x for k, x in values.items()
        }
    for call, name in enumerate(method_calls(source)):
        method = source.methods()[name]
        scope = values | {k: values[k].clone() for k in source.inputs}
        with mode or contextlib.nullcontext():
            exec("\n".join(method.lines), dict(SCOPE), scope)
        results |= {(call, k): scope[k].clone() for k in method.outputs}
    return results | {("state", k): values[k] for k in source.buffers}


def excused(source, is_alt, backend):
    """The values that follow from SPREADS, or from an untested NaN in XNNPACK."""
    values, steps = source.tensors(is_alt), []

    def memory(name):
        return values[name].untyped_storage().data_ptr()

    for line in source.lines:
        names = re.findall(r"\b[xbv]\d+\b", line)
        has_nan = any(values[k].isnan().any() for k in names[1:])
        spreads = any(
            re.search(SPREADS[key].format(k, k), line)
            and not values[k].isfinite().all()
            for k in names[1:]
            for key in ("", backend)
        )
        exec(line, dict(SCOPE), values)
        has_nan |= bool(values[names[0]].isnan().any())
        steps.append((line, has_nan, spreads, *map(memory, names)))
    tested, free = set(), set()
    for line, has_nan, spreads, made, *read in reversed(steps):
        if TESTS_FOR_NAN.search(line) or made in tested:
            tested |= set(read)
        elif has_nan and "xnnpack" in backend:
            free.add(made)
        if spreads or (source.is_core and LOSSY_IN_CORE.search(line)):
            free.add(made)
    for _ in method_calls(source):
        for _, _, _, made, *read in steps:
            free |= {made} if free & set(read) else set()
    return {name for name in values if memory(name) in free}


def on_device(saved, flags, cpu, is_alt, path, written):
    source = saved.source
    if not is_alt:
        methods = [f"--method={name}={saved.model(name)}" for name in source.methods()]
        run("part-opt", *methods, *flags, "-o", path)
    tensors, results = source.tensors(is_alt), {}
    with device_of(cpu).load(path, Settings(shares_arenas=True)) as program:
        for call, name in enumerate(method_calls(source)):
            got = program.run(*(tensors[k] for k in source.inputs), method=name)
            outputs = source.methods()[name].outputs
            keys = [(call, k) for k in outputs]
            results |= zip(keys, got[-len(keys) :], strict=True)
        return results | {("state", k): program.state(k) for k in written}


def as_tosa(saved, flags, is_alt, path):
    source, arrays = saved.source, {}
    if not is_alt:
        run("part-opt", saved.model(), *flags, "--lower-to-tosa", "-o", path)
    for i, x in enumerate(list(source.tensors(is_alt).values())[: len(source.inputs)]):
        is_bf16 = x.dtype == torch.bfloat16
        x = x.view(torch.uint16) if is_bf16 else x
        arrays[f"input_{i}" + "_bf16" * is_bf16] = x.contiguous().numpy()
    np.savez(f"{path}.in.npz", **arrays)
    run("part-run", path, f"--input={path}.in.npz", f"--output={path}.npz")
    got = runtime.load_arrays(f"{path}.npz")
    return {(0, name): got[f"output_{i}"] for i, name in enumerate(source.outputs)}


def is_same(a, b):
    return a.shape == b.shape and ((a == b) | (a.isnan() & b.isnan())).all()


def exact_values(source):
    """Those that only such ops make of the inputs, in a program that writes nothing."""
    names = (
        set()
        if re.search(r"_\(|setitem", " ".join(source.lines))
        else set(source.tensors())
    )
    for line in source.lines:
        made, *read = re.findall(r"\b[xbv]\d+\b", line)
        if KEEPS_WHOLE.fullmatch(line) and names.issuperset(read):
            names.add(made)
    return names


class Judge:
    """Of one program's first call, or of its second."""

    def __init__(self, source, is_alt):
        self.source, self.is_alt = source, is_alt
        self.runs = [in_pytorch(source, is_alt)]
        try:
            self.exact = in_pytorch(source, is_alt, InF64(), widens=True)
        except RuntimeError:  # the kernels for f64 refuse some empty results
            self.exact = self.runs[0]
        first = source.tensors(is_alt)
        self.keeps_whole = exact_values(source)
        self.written = [
            k for k in source.buffers if not is_same(first[k], self.runs[0]["state", k])
        ]

    def check(self, results, backend):
        free = excused(self.source, self.is_alt, backend)
        for key, got in results.items():
            own = self.runs[0][key]
            if (got.shape, got.dtype) != (own.shape, own.dtype):
                raise Wrong(key[1], f"is {got.dtype}{list(got.shape)}")
            if is_same(got, own) or key[1] in free:
                continue
            if self.outliers(key, got, FEW_RUNS).any():
                bad = self.outliers(key, got, MANY_RUNS)
                if bad.any():
                    pairs = f"{got[bad][:2].tolist()}, not {own[bad][:2].tolist()}"
                    raise Wrong(key[1], f"has {pairs}, in {bad.sum()} of {got.numel()}")

    def outliers(self, key, got, count):
        while len(self.runs) <= count:
            jitter = Jitter(len(self.runs))
            self.runs.append(in_pytorch(self.source, self.is_alt, jitter))
        # In f64 a cast may give a view, and then an op that changes a shape sees others.
        exact, *runs = [
            x[key] for x in (self.exact, *self.runs) if x[key].shape == got.shape
        ]
        return outliers(got, exact, runs, key[1] in self.keeps_whole)


def must_run(source, error):
    """A second call need not if a tensor is empty, or export has made the size static."""
    is_static = re.search("resize a static tensor|but the function takes", str(error))
    return not is_static and all(
        x.numel() for x in source.replay(source.lines, True).values()
    )


def shuffles_nothing(source, is_alt):
    """Eager PyTorch then keeps the input's shape, unlike its docs and its export."""
    names = re.findall(r"unshuffle\((\w+)", " ".join(source.lines))
    values = source.replay(source.lines, is_alt) if names else {}
    return any(not values[name].numel() for name in names)


def check(saved, target, judges):
    """Raises Refused, or Wrong with the name of the value. `judges` is a cache.

    A second call may fail if the export does not take it.
    """
    (flags, cpu), source = TARGETS[target], saved.source
    sizes = [size for _, size in (source.dynamic or {}).values()]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pte" if cpu else "model.mlir")
        for is_alt in range(1 + bool(source.dynamic)):
            if is_alt and 1 in sizes and ".squeeze(" in " ".join(source.lines):
                continue  # the export has fixed the rank
            if shuffles_nothing(source, is_alt):
                continue
            judge = judges[is_alt] = judges.get(is_alt) or Judge(source, is_alt)
            try:
                if cpu:
                    results = on_device(saved, flags, cpu, is_alt, path, judge.written)
                else:
                    results = as_tosa(saved, flags, is_alt, path)
            except (DeviceError, Refused) as error:
                has_crashed = str(error).startswith("status -")
                if not is_alt and isinstance(error, Refused):
                    raise
                if (
                    has_crashed
                    or not is_alt
                    or (saved.promises_alt and must_run(source, error))
                ):
                    raise Wrong(None, f"fails: {error}") from None
                continue
            judge.check(results, "".join(flags).partition("=")[0])
