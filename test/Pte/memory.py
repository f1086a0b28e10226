# RUN: %python %s
"""Arenas whose best size is known by arithmetic."""

from part import report

KIB = 1024


def kind(*sizes):
    return f"!torch.vtensor<[{','.join(map(str, sizes))}],f32>"


def method(given, gives, *lines):
    body = "\n".join(lines)
    text = (
        f"func.func @main(%x: {given}) -> {gives} {{\n{body}\nreturn %y : {gives}\n}}"
    )
    [found] = report("-", "--compile-partitions", text=text)["program"]["methods"]
    assert found["arena_bytes"] == found["lower_bound_bytes"], found
    assert sum(x["bytes"] for x in found["peak"]) == found["arena_bytes"], found
    return found["arena_bytes"], found["kernel_calls"]


def ints(name, *items):
    names = [f"%{name}{i}" for i in range(len(items))]
    lines = [f"{n} = torch.constant.int {x}" for n, x in zip(names, items, strict=True)]
    types = ", ".join(["!torch.int"] * len(items))
    made = (
        f"torch.prim.ListConstruct {', '.join(names)} : ({types}) -> !torch.list<int>"
    )
    return "\n".join([*lines, f"%{name} = {made}"])


ROW, SQUARE, COLUMN = kind(1, 256), kind(256, 256), kind(256, 1)

# A view is no call and has no bytes, and elementwise ops work in place.
assert method(
    ROW,
    COLUMN,
    ints("shape", 256, 1),
    f"%a = torch.aten.cos %x : {ROW} -> {ROW}",
    f"%b = torch.aten.view %a, %shape : {ROW}, !torch.list<int> -> {COLUMN}",
    f"%y = torch.aten.sin %b : {COLUMN} -> {COLUMN}",
) == (KIB, 2)

# As written, four squares are alive at once. Each can be summed before the next.
lines = [ints("shape", 256, 256), ints("dim", 0), "%yes = torch.constant.bool true"]
for i in range(4):
    lines += [
        f"%n{i} = torch.constant.int {i + 2}",
        f"%a{i} = torch.aten.mul.Scalar %x, %n{i} : {ROW}, !torch.int -> {ROW}",
        f"%b{i} = torch.aten.expand %a{i}, %shape, %yes "
        f": {ROW}, !torch.list<int>, !torch.bool -> {SQUARE}",
    ]
for i in range(4):
    lines.append(
        f"%c{i} = torch.aten.amax %b{i}, %dim, %yes "
        f": {SQUARE}, !torch.list<int>, !torch.bool -> {ROW}"
    )
for name, a, b in ("d", "c0", "c1"), ("e", "d", "c2"), ("y", "e", "c3"):
    lines.append(f"%{name} = torch.aten.maximum %{a}, %{b} : {ROW}, {ROW} -> {ROW}")
arena, calls = method(ROW, ROW, *lines)
assert 256 * KIB < arena <= 260 * KIB and calls == 15, (arena, calls)
