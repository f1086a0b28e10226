# RUN: %python %s %t --sample 40 --only '^(?!.*\d{5})'
"""Vela compiles each one-op model that a target takes, and stops on the others.

A model that is refused for a limit of the device is forced, and Vela must then
stop on it. The cases lie on both sides of each limit in Vela's own report, and
`--random` adds windows of random geometry.
"""

import argparse
import json
import math
import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from brackets_text import Function, Grid
from ethosu.vela import vela

TARGETS = {
    "ethos-u55-128": ("Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "ethos-u65-256": ("Ethos_U65_High_End", "Dedicated_Sram_384KB"),
    "ethos-u85-256": ("Ethos_U85_SYS_DRAM_Mid", "Sram_Only"),
}
PATIENCE = 40  # seconds, after which Vela counts as stopped
GRIDS = {
    8: (Grid(0.02, 3), Grid(0.05, -7)),
    16: (Grid(1e-4, 0, "si16"), Grid(3e-4, 0, "si16")),
}


def weight(f, shape, value=None):
    items = [value or random.randint(-9, 9) for _ in range(math.prod(shape))]
    return f.dq(f.literal(shape, "si8", items), Grid(0.001))


def bracket(name, shapes, result, *rest, bits=8, same=False):
    f, (grid, other) = Function(), GRIDS[bits]
    f.q(
        f.op(f"aten.{name}", result, *(f.dq(x, grid) for x in shapes), *rest),
        grid if same else other,
    )
    return f


def plain(name, dtype, count, *rest, gives=None, shape=(4, 6), result=None):
    f = Function()
    inputs = [f.argument(shape, dtype) for _ in range(count)]
    f.results.append(
        f.op(f"aten.{name}", result or shape, *inputs, *rest, dtype=gives or dtype)
    )
    return f


def conv(
    shape,
    kernel,
    stride=1,
    pad=0,
    dilation=1,
    groups=1,
    transposed=False,
    bits=8,
    value=None,
):
    f, axes = Function(), len(kernel)
    stride = list(stride) if isinstance(stride, tuple) else [stride] * axes
    reaches = [dilation * (k - 1) + 1 for k in kernel]
    sizes = [
        (n - 1) * s + k - 2 * pad if transposed else (n + 2 * pad - k) // s + 1
        for n, k, s in zip(shape[2:], reaches, stride, strict=True)
    ]
    out = max(groups, 2)
    w = weight(
        f,
        [shape[1], out // groups, *kernel]
        if transposed
        else [out, shape[1] // groups, *kernel],
        value,
    )
    geometry = stride, [pad] * axes, [dilation] * axes, transposed, [0] * axes, groups
    x = f.dq(shape, GRIDS[bits][0])
    f.q(
        f.op("aten.convolution", [shape[0], out, *sizes], x, w, None, *geometry),
        GRIDS[bits][1],
    )
    return f


def pool(kind, shape, kernel, stride=1, pad=0, bits=8, same=True):
    sizes = [
        (n + 2 * pad - k) // stride + 1 for n, k in zip(shape[2:], kernel, strict=True)
    ]
    rest = ([1, 1], False) if kind == "max" else (False, False, None)
    geometry = list(kernel), [stride] * 2, [pad] * 2, *rest
    return bracket(
        f"{kind}_pool2d", [shape], [*shape[:2], *sizes], *geometry, bits=bits, same=same
    )


def reduce(name, shape, dim, bits=8):
    result = [1 if i == dim else n for i, n in enumerate(shape)]
    rest = [None] if name in ("sum.dim_IntList", "mean.dim") else []
    return bracket(name, [shape], result, [dim], True, *rest, bits=bits)


def argmax(shape, dim, bits=8):
    f, result = Function(), [n for i, n in enumerate(shape) if i != dim]
    index = f.op(
        "aten.argmax", result, f.dq(shape, GRIDS[bits][0]), dim, False, dtype="si64"
    )
    f.results.append(
        f.op(
            "aten._to_copy",
            result,
            index,
            3,
            None,
            None,
            None,
            False,
            None,
            dtype="si32",
        )
    )
    return f


def resize(mode, shape, size, corners=False, bits=8):
    rest = [corners] if mode == "bilinear" else []
    return bracket(
        f"upsample_{mode}2d.vec",
        [shape],
        [*shape[:2], *size],
        list(size),
        *rest,
        None,
        bits=bits,
    )


def permute(shape, order, dtype="si8"):
    return plain(
        "permute", dtype, 1, list(order), shape=shape, result=[shape[i] for i in order]
    )


def linear(depth, value, bits=8):
    f = Function()
    x = f.dq([1, depth], GRIDS[bits][0])
    f.q(
        f.op("aten.linear", [1, 2], x, weight(f, [2, depth], value), None),
        GRIDS[bits][1],
    )
    return f


def window_cases():
    for bits in (8, 16):
        for stride in (3, 4):
            for extra in ("", "pad=1,", "dilation=3,", "groups=4,", "groups=4, pad=1,"):
                yield f"conv([1, 4, 17, 17], (3, 3), {stride}, {extra} bits={bits})"
            for kind in ("max", "avg"):
                yield f"pool('{kind}', [1, 4, 17, 17], (5, 5), {stride}, bits={bits})"
                yield f"pool('{kind}', [1, 4, 17, 17], (5, 5), {stride}, 2, bits={bits})"
        for kernel in ((64, 1), (65, 1), (1, 65), (64, 64), (64, 65), (1, 4097)):
            for groups in (1, 2):
                shape = [1, 2, kernel[0] + 1, kernel[1] + 1]
                yield f"conv({shape}, {kernel}, groups={groups}, bits={bits})"
        for stride in (1, 2, 3, (1, 2), (2, 1)):
            for kernel in ((2, 2), (3, 3)):
                yield f"conv([1, 4, 5, 5], {kernel}, {stride}, transposed=True, bits={bits})"
        for kernel in ((1, 3, 3), (2, 3, 1), (3, 3, 3)):
            yield f"conv([1, 2, 4, 5, 6], {kernel}, bits={bits})"
        for kind in ("max", "avg"):
            for kernel in ((256, 1), (257, 1), (1, 257), (256, 255), (260, 270)):
                yield f"pool('{kind}', [1, 2, {kernel[0]}, {kernel[1]}], {kernel}, bits={bits})"
            for side in (8, 9):
                yield f"pool('{kind}', [2, 2, 12, 12], ({side}, {side}), 1, 2, bits={bits})"
        for mode in ("nearest", "bilinear"):
            for size in (
                (4, 4),
                (8, 8),
                (12, 12),
                (32, 32),
                (64, 64),
                (8, 16),
                (2, 2),
                (7, 7),
            ):
                yield f"resize('{mode}', [1, 3, 4, 4], {size}, bits={bits})"
        yield f"resize('bilinear', [1, 3, 4, 4], (7, 7), True, bits={bits})"
    for depth in (65536, 65537):
        yield f"linear({depth}, 1)"
        yield f"conv([1, 2, 1, {depth}], (1, 3))"
        yield f"pool('max', [1, 1, 2, {depth}], (2, 2))"
        yield f"pool('avg', [1, {depth}, 2, 2], (2, 2))"
    for depth in (7000, 7400):
        yield f"conv([1, {depth}, 3, 3], (3, 3), bits=16, value=127)"


def other_cases():
    for bits in (8, 16):
        for name in ("sum.dim_IntList", "mean.dim", "amax"):
            for shape, dim in (
                ([1, 3, 256, 256], 1),
                ([1, 3, 320, 320], 1),
                ([2, 300], 1),
                ([300, 2], 0),
                ([70000, 2, 2], 1),
            ):
                yield f"reduce('{name}', {shape}, {dim}, {bits})"
        for shape, dim in (
            ([1, 127], 1),
            ([1, 128], 1),
            ([1, 1000], 1),
            ([1, 5, 6, 7], 1),
            ([2, 5, 6, 7], 3),
            ([65537, 3], 1),
        ):
            yield f"argmax({shape}, {dim}, {bits})"
        for depth in (8, 65537):
            yield f"bracket('bmm', [[1, 2, {depth}], [1, {depth}, 3]], [1, 2, 3], bits={bits})"
        for dim in range(4):
            yield f"bracket('flip', [[2, 3, 4, 5]], [2, 3, 4, 5], [{dim}], bits={bits})"
        for name in ("sigmoid", "floor", "abs", "neg", "relu"):
            yield f"bracket('{name}', [[4, 6]], [4, 6], bits={bits})"
        for name in ("mul.Tensor", "maximum", "div.Tensor"):
            yield f"bracket('{name}', [[2, 4, 1], [4, 6]], [2, 4, 6], bits={bits})"
        yield f"bracket('cumsum', [[4, 6]], [4, 6], 1, None, bits={bits})"
        yield f"bracket('repeat', [[4, 6]], [8, 18], [2, 3], bits={bits})"
        yield f"bracket('pad', [[1, 3, 6, 6]], [1, 3, 10, 10], [2] * 4, 'reflect', None, bits={bits})"
    for size in (256, 257):
        yield f"bracket('pad', [[1, 2, 300]], [1, 2, {300 + size}], [{size}, 0], 'reflect', None)"
    for size in (65536, 65537):
        yield f"reduce('sum.dim_IntList', [2, {size}], 1)"
        yield f"reduce('amax', [2, {size}], 1)"
    for dtype in ("si8", "si32"):
        for order in (
            (0, 2, 3, 1),
            (0, 3, 1, 2),
            (3, 2, 1, 0),
            (1, 0, 2, 3),
            (0, 1, 3, 2),
        ):
            for shape in ([2, 3, 4, 5], [2, 3, 300, 300], [1, 2, 3, 70000]):
                yield f"permute({shape}, {order}, '{dtype}')"
        yield f"permute([2, 3, 2, 3, 2, 3], (5, 3, 1, 4, 2, 0), '{dtype}')"
        for name in (
            "mul.Tensor",
            "maximum",
            "bitwise_and.Tensor",
            "bitwise_right_shift.Tensor",
            "bitwise_left_shift.Tensor",
            "floor_divide",
        ):
            yield f"plain('{name}', '{dtype}', 2)"
        for name, *rest in (
            ("__rshift__.Scalar", 2),
            ("__lshift__.Scalar", 2),
            ("flip", [0]),
            ("abs",),
            ("neg",),
            ("clamp", 0, 9),
        ):
            yield f"plain('{name}', '{dtype}', 1, *{rest})"
        yield f"plain('amax', '{dtype}', 1, [1], True, result=[4, 1])"
        yield f"plain('gt.Tensor', '{dtype}', 2, gives='i1')"
        for to, code in (("si8", 1), ("si16", 2), ("si32", 3)):
            yield f"plain('_to_copy', '{dtype}', 1, {code}, None, None, None, False, None, gives='{to}')"


def random_case():
    kernel = random.choices([1, 2, 3, 5, 9, 16], k=2)
    stride, bits = random.choice([1, 2, 3, 4, 8]), random.choice([8, 8, 16])
    pad, dilation = random.randint(0, min(kernel) // 2), random.choice([1, 1, 2, 4])
    channels = random.choice([1, 3, 8])
    shape = [random.choice([1, 1, 2]), channels] + [
        k * dilation + random.randint(0, 20) for k in kernel
    ]
    kind = random.choice(["conv", "conv", "transposed", "max", "avg"])
    if kind in ("max", "avg"):
        return f"pool('{kind}', {shape}, {kernel}, {stride}, {pad}, {bits}, {random.random() < 0.5})"
    geometry = f"{stride}, {pad}, {dilation if kind == 'conv' else 1}, {random.choice([1, channels])}"
    return f"conv({shape}, {kernel}, {geometry}, {kind != 'conv'}, {bits})"


def vela_error(tosa, target):
    """Vela runs in a fork, which saves starting it and survives its crashes."""
    system, memory = TARGETS[target]
    log = tosa.with_suffix(".log")
    if not (child := os.fork()):
        for stream in (1, 2):
            os.dup2(
                os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND),
                stream,
            )
        flags = [
            f"--accelerator-config={target}",
            "--config=Arm/vela.ini",
            f"--system-config={system}",
            f"--memory-mode={memory}",
        ]
        status = 1
        signal.alarm(PATIENCE)
        try:
            status = vela.main(
                [
                    str(tosa),
                    *flags,
                    "--output-format=raw",
                    f"--output-dir={tosa.parent}",
                ]
            )
        except Exception as error:
            print(error)
        finally:
            sys.stdout.flush()
            os._exit(bool(status))
    return (
        os.waitpid(child, 0)[1]
        and "stopped: " + " ".join(log.read_text().split())[-120:]
    )


def lower(folder, text, options):
    """Returns why the op stays on the host, if it does."""
    flags = [
        "--partition-report=format=json file=-",
        "--lower-to-tosa",
        f"--export-partitions=dir={folder} format=tosa",
    ]
    done = subprocess.run(
        ["part-opt", f"--arm-partition={options}", *flags, "-o=/dev/null"],
        input=text,
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr[:500]
    report = json.loads(done.stdout)
    reasons = [x["refused"]["tosa"] for x in report["host"]]
    reasons.sort(key=lambda x: x["code"] != "hardware-limit")
    return reasons[0] if reasons else None if report["partitions"] else {"code": "idle"}


def check(folder, case, target):
    """Returns what happened, and what is wrong."""
    text = re.sub(r"(torch.operator .*)", r'\1 loc("op")', eval(case).text())
    refusal = lower(folder, text, f"target={target}")
    if not refusal:
        return "compiled", vela_error(folder / "tosa_0.tosa", target)
    if lower(folder, text, f"target={target} op-names-to-force=op"):
        return "not lowered", None
    stops = vela_error(folder / "tosa_0.tosa", target)
    return "refused", not stops and f"compiles, though {refusal['message']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="run only so many, chosen at random")
    parser.add_argument("--random", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for 'TARGET CASE'")
    args = parser.parse_args()
    random.seed(args.seed)
    cases = [
        *window_cases(),
        *other_cases(),
        *(random_case() for _ in range(args.random)),
    ]
    runs = [(x, t) for x in cases for t in TARGETS if re.search(args.only, f"{t} {x}")]
    counts, wrong = {}, 0
    for case, target in random.sample(runs, args.sample) if args.sample else runs:
        outcome, problem = check(args.folder, case, target)
        counts[outcome] = counts.get(outcome, 0) + 1
        wrong += bool(problem)
        if problem or (outcome != "compiled" and not args.sample):
            print(target, case, problem or outcome, flush=True)
    print(counts, f"{wrong} wrong")
    assert not wrong and counts["compiled"] > sum(counts.values()) / 2


if __name__ == "__main__":
    main()
