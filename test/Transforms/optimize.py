# RUN: %python %s
"""What `optimize` must leave alone, what it reports, and --set-sizes."""

from pathlib import Path

from brackets_text import Function, Grid, tensor
from part import opt, report

models = Path(__file__).parents[1] / "Inputs/models"
RELU = "--custom-partition=ops=aten.relu"


def host(f, flag=RELU + " optimize"):
    return [x["op"].split(".")[1] for x in report(flag, text=f.text())["host"]]


def program(build):
    f = Function()
    f.results += [f.op("aten.relu", [2], f.argument([2], "f32")), build(f)]
    return f


def square(f, dtype="f32"):
    return f.op(
        "aten.mul.Tensor",
        [3],
        x := f.literal([3], dtype, [1, 2, 2**40]),
        x,
        dtype=dtype,
    )


folded = program(square)
folded.op("aten.neg", [2], folded.arguments[0])
assert host(folded, RELU) == ["mul", "neg"] and not host(folded)
assert host(folded, RELU + " optimize op-types-to-skip=aten.mul.Tensor") == ["mul"]
assert report(RELU, text=folded.text())["optimize"]["foldable"] == 2
assert "it can fold or drop 2" in opt(
    RELU, "--partition-report=file=-", "-o=/dev/null", text=folded.text()
)
rows = report(RELU + " optimize", text=folded.text())["optimize"]["rewrites"]
assert [(x["change"], x["op"], x["count"]) for x in rows] == [
    ("dropped", "aten.neg.default", 1),
    ("folded", "aten.mul.Tensor", 1),
]

# Integers wrap around, as PyTorch's do.
assert not host(program(lambda f: square(f, "si64")))

# Growth, and a weight's quantization.
for side, left in ((512, []), (513, ["add"])):

    def table(f, side=side):
        rows, columns = (f.literal(x, "f32", range(side)) for x in ([side, 1], [side]))
        return f.op("aten.add.Tensor", [side, side], rows, columns, 1)

    assert host(program(table)) == left
assert host(program(lambda f: f.dq(f.literal([2], "si8", [1, 2]), Grid(0.5)))) == [
    "dequantize_per_tensor"
]
assert host(
    program(lambda f: f.op("aten.mul.Scalar", [2], f.literal([2], "si8", [1, 2]), 0.5))
) == ["mul"]

# Ops that contradict their own types are neither folded nor narrowed.
assert host(
    program(lambda f: f.op("aten.arange.start_step", [4], 4.0, 0.0, 1.0, *[None] * 4))
) == ["arange"]
assert host(
    program(lambda f: f.op("aten.argmax", [], f.arguments[0], 0, False, dtype="si32"))
) == ["argmax"]

# A weight that the backend can transpose is not copied.
moved = program(
    lambda f: f.op("aten.permute", [2, 1], f.literal([1, 2], "f32", [1, 2]), [1, 0])
)
assert "aten.permute" in opt(RELU + ",aten.permute optimize", text=moved.text())

# Between two host ops, another form would be one more partition.
f = Function()
x = f.op("aten.tanh", [4], f.op("aten.relu", [4], f.argument([4], "f32")))
f.results.append(f.op("aten.tanh", [4], f.op("aten.flip", [4], x, [0])))
assert host(f, RELU + ",aten.slice.Tensor,aten.cat optimize") == [
    "tanh",
    "flip",
    "tanh",
]
f.results = [f.op("aten.flip", [4], f.op("aten.relu", [4], f.arguments[0]), [0])]
assert not (left := host(f, RELU + ",aten.slice.Tensor,aten.cat optimize")), left

# Without the option: a host op on constants, between two that are taken.
f = Function()
x = f.op("aten.tanh", [2], f.op("aten.neg", [2], f.literal([2], "f32", [1, 2])))
x = f.op("aten.add.Tensor", [2], x, f.argument([2], "f32"), 1)
f.results.append(f.op("aten.relu", [2], f.op("aten.digamma", [2], x)))
flag = RELU + ",aten.neg,aten.add.Tensor"
counts = [
    len(report(x, text=f.text())["partitions"]) for x in (flag, flag + " optimize")
]
assert counts == [3, 2], counts
assert report(flag, text=f.text())["optimize"]["partitions_saved"] == 1
assert "save about 1 of the 3 partitions" in opt(
    flag, "--partition-report=file=-", "-o=/dev/null", text=f.text()
)


def cache(merge):
    """A float cache takes what one bracket gives, and the next bracket reads it."""
    f, grid = Function(), Grid(0.1, 3)
    f.q(f.op("aten.sigmoid", [2, 4], f.dq([2, 4], grid)), grid)
    state = merge(f, f.argument([6, 4], "f32"), f.dq(f.results.pop(), grid))
    f.q(state, grid)
    f.q(f.op("aten.tanh", state.shape, f.dq(f.results.pop(), grid)), grid)
    f.results.append(state)
    flag = "--arm-partition=tosa-spec=TOSA-1.0+INT optimize="
    return [
        len(report(flag + x, text=f.text())["partitions"]) for x in ("false", "true")
    ]


def put(f, old, new, adds=False):
    return f.op("aten.index_put", [6, 4], old, [f.argument([2], "si64")], new, adds)


assert cache(put) == [2, 1]
assert cache(lambda f, old, new: f.op("aten.cat", [8, 4], [old, new], 0)) == [2, 1]
# A sum of rounded values is not the rounded sum.
assert cache(lambda f, old, new: put(f, old, new, adds=True)) == [2, 2]

SHAPE = "--arm-partition=tosa-spec=TOSA-1.1+INT+FP+shape"
for message, name, kinds, *rest in [
    ("a `step` other than 1", "slice.Tensor", [["?", 2]], 1, 0, 4, 2),
    ("a slice is empty", "slice.Tensor", [["?", "?"]], 1, 3, 1, 1),
    ("it splits a dim of dynamic size", "split.Tensor", None, 2, 0),
]:
    f = Function()
    kinds = [tensor(x, "f32") for x in kinds] if kinds else ["!torch.list<vtensor>"]
    f.results += f.call(f"aten.{name}", kinds, f.argument(["?", 4], "f32"), *rest)
    assert message in str(report(SHAPE, text=f.text())["host"]), message

# A slice along a static dim may have another that is dynamic.
f = Function()
f.argument(["?", 4], "f32")
f.results = [f.op("aten.slice.Tensor", ["?", 2], f.arguments[0], 1, 0, 2, 1)]
assert not host(f, SHAPE)


def refused(message, *arguments):
    done = opt(*arguments, check=False)
    assert done.returncode == 1 and message in done.stderr, done.stderr


dynamic = models / "dynamic.pt2"
names = [x.split('"')[0] for x in opt(dynamic).split('torch.symbolic_int "')[1:]]
fixed = opt(dynamic, "--set-sizes=" + ",".join(f"{x}=3" for x in names))
assert "?" not in fixed and "symbolic" not in fixed
refused(f"has no size 'n'; it has {names[0]}", dynamic, "--set-sizes=n=3")
refused("and was exported for", dynamic, f"--set-sizes={names[0]}=2000000000")
refused("must be a name, '=' and a size", dynamic, f"--set-sizes={names[0]}")
refused("needs NAME=N", dynamic, "--set-sizes")
refused("must come before", dynamic, "--mps-partition", f"--set-sizes={names[0]}=3")
