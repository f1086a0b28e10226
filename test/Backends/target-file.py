# RUN: %python %s %root %models %t
"""Each key and each kind of condition of a target file does what the docs say."""

import sys
from pathlib import Path

from graph_builder import Graph, reasons
from part import names, opt, report

root, models, scratch = map(Path, sys.argv[1:])
scratch.mkdir(parents=True, exist_ok=True)
path = scratch / "t.yaml"


def target(text, options="", kind="custom"):
    path.write_text("name: t\n" + text)
    return f"--{kind}-partition=target-file={path} {options}"


def conv(g, name, x, kernel=3, stride=(1, 1), weight=None):
    weight = weight or g.weight(f"4x4x{kernel}x{kernel}xf32")
    arguments = [x, weight, None, list(stride), [1], [1, 1], 1]
    return g.op(name, "aten.conv2d", *arguments)


# Conditions. Each op is judged alone, so one graph holds them all.
g = Graph()
x, n = g.input("1x4x8x8xf32"), g.input("?x4xf32")
outputs = [
    conv(g, "conv2d", x, 7, (1, 3)),
    g.op("softmax", "aten.softmax.int", x, -1, None),
    g.op("max_pool2d", "aten.max_pool2d", x, [3], [], [0], [1], False),
    g.op("cat", "aten.cat", [x, g.weight("1x2x8x8xf32")], 1, out="1x6x8x8xf32"),
    g.op("gelu", "aten.gelu", x, "tanh"),
    g.op("relu", "aten.relu", n),
    g.op("add", "aten.add.Scalar", x, 0.5, 1),
    g.op("sum", "aten.sum.dim_IntList", x, [-1, 2], True, 6, out="1x4x1x1xf32"),
    g.op("unsqueeze", "aten.unsqueeze", x, -1, out="1x4x8x8x1xf32"),
]
CONDITIONS = {
    "conv2d": [
        ("weight.shape[2] <= 5", "hardware-limit", "weight.shape[2] is 7"),
        ("weight.shape[-2:] == 7 and weight.shape[:2] == [4, 4]",),
        ("stride in [1, 2]", "argument", "stride is [1, 3]"),
        ("stride in (1, 3) and stride not in [2] and stride != 2",),
        ("stride in [[1, 1], [3, 3]]", "argument", "stride is [1, 3]"),
        ("stride != [1, 1] and padding[1] == 1 and len(padding) == 2",),
        ("1 <= groups < 1", "argument", "groups is 1"),
        ("bias is None or bias.dtype == int32",),
        ("bias.rank == 1", "rank", "bias.rank is not known"),
        ("weight.constant and not input.constant",),
        ("input.bytes <= 1 KiB and input.elements * 4 == 1kB",),
        ("result.bytes < 0x400", "hardware-limit", "result.bytes is 1024"),
        ("input.shape[1] % 8 == 0", "hardware-limit", "input.shape[1] is 4"),
        ("input.dtype == 'float32' and weight.dtype in ['torch.float32', 'int8']",),
        ("weight.dtype != 'float32'", "dtype", "weight.dtype is f32"),
        ("weight.dtype != 'flaot32'", "dtype", "weight.dtype is f32"),
        ("input.dtype in [int8, fp16]", "dtype", "input.dtype is f32"),
        ("(groups + 1) * 2 - 6 / 3 == 2 and operands[1].rank == 4",),
        ("weight.shape[4] > 0", "hardware-limit", "weight.shape[4] is not known"),
    ],
    "softmax": [("dim == self.rank - 1 and dim == -1 and dim in [-1]",)],
    "max_pool2d": [("stride <= 2", "argument", "stride is [3, 3]"), ("not ceil_mode",)],
    "cat": [
        ("tensors.shape[1] % 4 == 0", "hardware-limit", "tensors.shape[1] is [4, 2]"),
        ("tensors.rank == 4 and len(tensors) == 2 and dim == -3",),
    ],
    "gelu": [("approximate == 'none'", "argument", "approximate is tanh")],
    "relu": [
        ("self.shape[0] != 3", "dynamic-shape", "self.shape[0] is dynamic"),
        ("not self.shape[0] > 9", "dynamic-shape", "self.shape[0] is dynamic"),
        ("self.shape[1] == 4",),
    ],
    "add": [("other.rank == 0 and other == 5e-1 and alpha > -1",)],
    "sum": [("dim == [3, 2] and keepdim and dtype == torch.float32",)],
    "unsqueeze": [("dim == 4",)],
}
for turn in range(max(map(len, CONDITIONS.values()))):
    cases = {op: rows[turn] for op, rows in CONDITIONS.items() if turn < len(rows)}
    rows = "".join(
        f"- op: aten.{op}\n  require: {case[0]}\n" for op, case in cases.items()
    )
    _, why = g.run(outputs, target("ops:\n" + rows, "decompose=none optimize=false"))
    for line, (op, (condition, *refusal)) in enumerate(cases.items()):
        place = f"t.yaml:{4 + 2 * line}"
        want = (
            refusal and f"{refusal[0]}: {place} requires {condition}, and {refusal[1]}"
        )
        assert why.get(op) == (want or None), (condition, why.get(op))

# Limits, which a row may replace; and any of an op's rows will do.
LIMITS = "max_rank: 4\nstatic_shapes: true\ndtypes: float32\nops:\n- aten.*\n"
_, why = g.run(outputs, target(LIMITS))
assert why == {
    "relu": "dynamic-shape: a tensor is !torch.vtensor<[?,4],f32>, and static_shapes is true",
    "unsqueeze": "rank: a tensor has rank 5, and max_rank is 4",
}, why
rows = "- {op: aten.relu, static_shapes: no}\n- {op: aten.unsqueeze, max_rank: 5}"
assert not g.run(outputs, target(LIMITS + rows))[1]
_, why = g.run(outputs, target("dtypes: [f16, int8]\nops: aten.gelu"))
assert why["gelu"] == "dtype: a tensor is f32, and dtypes is [int8, f16]"
assert why["relu"] == "unsupported-op: aten.relu.default is not in t.yaml"

# Fusions.
FUSES = """ops:
- op: aten.conv2d
  require: stride == 1
  fuses: [aten.relu, aten.hardtanh, [aten.abs, aten.neg]]
"""
g = Graph()
x = g.input("1x4x8x8xf32")
shared = conv(g, "c2", x)
outputs = [
    g.op("second", "aten.relu", g.op("fused", "aten.relu", conv(g, "c0", x))),
    g.op("refused", "aten.relu", conv(g, "c1", x, stride=(2, 2))),
    g.op("shared", "aten.relu", shared),
    shared,
    g.op("neg", "aten.neg", g.op("abs", "aten.abs", conv(g, "c3", x))),
    g.op("half", "aten.abs", conv(g, "c4", x)),
    g.op("relu6", "aten.relu6", conv(g, "c5", x)),  # which splits into a hardtanh
]
taken, why = g.run(outputs, target(FUSES))
assert set(why) == {"second", "c1", "refused", "shared", "half"}, why
assert "only straight after" in why["second"]
assert why["refused"].startswith("boundary: it runs only fused with its aten.conv2d")
assert set(g.run(outputs, target(FUSES + "- aten.relu"))[1]) == {"c1", "half"}
assert "fused" in g.run(outputs, target(FUSES, "op-names-to-skip=c0"))[1]
assert "c0" not in g.run(outputs, target(FUSES, "op-names-to-skip=fused"))[1]

# Grouping alone would put the relu beside its user, after the host's op.
g = Graph()
x = g.input("1x4x8x8xf32")
a = g.op("relu", "aten.relu", conv(g, "a", x))
b = conv(g, "b", g.unsupported("U", conv(g, "c", x)))
taken, _ = g.run([a, b], target(FUSES))
assert any({"a", "relu"} <= set(partition) for partition in taken)


def bracket(after=None, between=False, dtype="si8"):
    g = Graph()
    x = g.dq("dq", g.q("q_in", g.input("1x4x8x8xf32"), dtype))
    y = conv(g, "conv", x, weight=g.dq("dq_w", g.weight("4x4x3x3xsi8")))
    y = g.dq("dq_mid", g.q("q_mid", y)) if between else y
    y = g.op("after", after, y) if after else y
    return g, g.dq("dq_out", g.q("q", y, dtype))


def host(case, text):
    return case[0].run(case[1], target(text))[1]


INT8 = "dtypes: [int8]\nops:\n- op: aten.conv2d\n  require: weight.dtype == int8\n"
BORDER = {"q_in", "dq_out"}
assert set(host(bracket(), INT8)) == BORDER
assert host(bracket(dtype="si16"), INT8)["conv"].startswith("dtype: a tensor is int16")
assert "holds aten.relu.default" in host(bracket("aten.relu"), INT8)["conv"]
for case in [bracket("aten.sigmoid"), bracket("aten.sigmoid", between=True)]:
    assert set(host(case, INT8 + "  fuses: aten.sigmoid")) == BORDER
    assert "after" in host(case, INT8)
assert host(bracket("aten.tanh"), INT8)["conv"].startswith("not-quantized")
assert "conv" not in host(bracket(), "brackets: none\nops: aten.conv2d")
assert "dq_w" in host(bracket(), "brackets: none\nops: aten.conv2d")
assert "conv" in host(bracket(), "brackets: together\nops: aten.conv2d")
assert not host(bracket(), "brackets: together\nops: [aten.conv2d, quantized_*]")

# Scalars cross unless the file says otherwise.
g = Graph()
y = g.op("add", "aten.add.Scalar", g.input("4xf32"), g.input("!torch.int"), 1)
assert not g.run(y, target("ops: aten.add"))[1]
assert "only tensors" in g.run(y, target("tensors_only: true\nops: aten.add"))[1]["add"]

# Other dialects go by attributes and by position.
TOSA = """func.func @f(%x: tensor<1x8x8x4xf32>, %m: tensor<4x4xf32>) -> (tensor<1x4x4x4xf32>, tensor<4x4xf32>) {
  %p = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32> loc("pool")
  %r = linalg.matmul ins(%m, %m : tensor<4x4xf32>, tensor<4x4xf32>) outs(%m : tensor<4x4xf32>) -> tensor<4x4xf32> loc("mm")
  %s = math.exp %r : tensor<4x4xf32> loc("exp")
  return %p, %s : tensor<1x4x4x4xf32>, tensor<4x4xf32>
}"""
DIALECTS = """ops:
- op: tosa.max_pool2d
  require: ["kernel <= {0}", "nan_mode == 'PROPAGATE'"]
- op: linalg.matmul
  require: operands[0].shape[1] <= 2 * {0}
  fuses: math.exp
"""
assert not report(target(DIALECTS.format(2)), text=TOSA)["host"]
why = reasons(report(target(DIALECTS.format(1)), text=TOSA))
assert why["pool"].endswith("kernel is [2, 2]") and set(why) == {"pool", "mm", "exp"}

# NeuroPilot takes a file, and the built-in ones are such files.
cnn = models / "cnn.pt2"
result = report(cnn, target("ops: aten.conv2d", kind="neuropilot"))
assert [names(p) for p in result["partitions"]] == [["conv2d"], ["conv2d_1"]]
assert result["backends"][0]["backend"] == "neuropilot"
for name in ("neuropilot", "mps"):
    for model in (models / "transformer.pt2", models / "quantized.pt2"):
        file = f"--custom-partition=target-file={root}/lib/Backends/{name}.yaml"
        built_in, read = report(model, f"--{name}-partition"), report(model, file)
        ours, theirs = (list(map(names, r["partitions"])) for r in (built_in, read))
        assert ours == theirs != []

# `optimize` is on unless the file or the option says otherwise.
g = Graph()
x = g.input("?x4xf32")
size = g.op("size", "aten.size.int", x, 0, out="!torch.int")
y = g.op("view", "aten.view", x, [size, 2, 2], out="?x2x2xf32")
for text, options, is_taken in [
    ("", "", True),
    ("optimize: false\n", "", False),
    ("", "optimize=false", False),
    ("optimize: false\n", "optimize", True),
]:
    taken, _ = g.run(
        y, target(text + "ops: {op: aten.view, require: size.constant}", options)
    )
    assert bool(taken) == is_taken, (text, options)

# The example, as people save it.
clean = (root / "docs/examples/npu.yaml").read_text()
assert len(clean.splitlines()) < 30


def plan(data):
    path.write_bytes(data)
    return opt(models / "quantized.pt2", f"--custom-partition=target-file={path}")


expected = plan(clean.encode())
assert "part.memory = 2097152" in expected and expected.count("part.refused") == 2
for data in [
    clean.replace("\n", "\r\n").encode("utf-8-sig"),
    clean.encode("utf-16"),
    f"---\n{clean}\n---\n".encode(),
    *(
        clean.replace("y: 2 MB", f"y: {size}").encode()
        for size in ["2MB", "2 MiB", "2m", "2048 KB", "2_097_152", "0x200000", "'2.0M'"]
    ),
]:
    assert plan(data) == expected, data
