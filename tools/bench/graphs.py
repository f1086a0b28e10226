"""Writes a torch-dialect graph of a given shape and about a given number of ops.

graphs.py SHAPE OPS > FILE.mlir
"""

import sys
from collections.abc import Callable, Iterator
from typing import TextIO

# A body reads %v0, and gives the value that its last line defines.
Body = Iterator[str]

HEADER = """!t = !torch.vtensor<[1,2,2,2],f32>
!w = !torch.vtensor<[2,2,1,1],f32>
!ints = !torch.list<int>
func.func @main(%v0: !t, %w: !w) -> !t {
%none = torch.constant.none
%true = torch.constant.bool true
%zero = torch.constant.int 0
%one = torch.constant.int 1
%first = torch.prim.ListConstruct %zero : (!torch.int) -> !ints
%zeros = torch.prim.ListConstruct %zero, %zero : (!torch.int, !torch.int) -> !ints
%ones = torch.prim.ListConstruct %one, %one : (!torch.int, !torch.int) -> !ints
"""
REFUSED = "atan2"  # a Core ATen op that no built-in backend takes
REFUSED_EVERY = 20


def unary(i: int, name: str, operand: int) -> str:
    if name == REFUSED:
        return f"%v{i} = torch.aten.{name} %v{operand}, %v{operand} : !t, !t -> !t"
    return f"%v{i} = torch.aten.{name} %v{operand} : !t -> !t"


def multiply(i: int, left: int, right: str) -> str:
    return f"%v{i} = torch.aten.mul.Tensor %v{left}, {right} : !t, !t -> !t"


def chain(ops: int) -> Body:
    """Each op reads the one before it and the seventh before it."""
    for i in range(1, ops + 1):
        if i % REFUSED_EVERY:
            yield multiply(i, i - 1, f"%v{max(i - 7, 0)}")
        else:
            yield unary(i, REFUSED, i - 1)


def fan(ops: int) -> Body:
    """Half of the ops read the input, and a tree joins them."""
    width = ops // 2
    for i in range(1, width + 1):
        yield unary(i, "relu" if i % REFUSED_EVERY else REFUSED, 0)
    for i in range(1, width):
        yield multiply(width + i, 2 * i - 1, f"%v{2 * i}")


def dense(ops: int) -> Body:
    """Blocks in which each layer reads all those before it, as in DenseNet."""
    depth = 12
    for start in range(0, ops // 2, depth):
        for count in range(1, depth):
            i, joined = start + count, f"!torch.vtensor<[{count},2,2,2],f32>"
            items = ", ".join(f"%v{j}" for j in range(start, i))
            yield (
                f"%l{i} = torch.prim.ListConstruct {items}"
                f" : ({', '.join(['!t'] * count)}) -> !torch.list<vtensor>"
            )
            yield (
                f"%c{i} = torch.aten.cat %l{i}, %zero"
                f" : !torch.list<vtensor>, !torch.int -> {joined}"
            )
            yield (
                f"%v{i} = torch.aten.amax %c{i}, %first, %true"
                f" : {joined}, !ints, !torch.bool -> !t"
            )
        yield unary(start + depth, REFUSED, start + depth - 1)


def weights(ops: int) -> Body:
    """Each op has a weight of its own."""
    for i in range(1, ops + 1):
        if i % REFUSED_EVERY:
            value = f"dense<{i}.0> : tensor<1x2x2x2xf32>"
            yield f"%w{i} = torch.vtensor.literal({value}) : !t"
            yield multiply(i, i - 1, f"%w{i}")
        else:
            yield unary(i, REFUSED, i - 1)


def alternating(ops: int) -> Body:
    """A partition for every two ops."""
    for i in range(1, ops + 1):
        yield unary(i, "relu" if i % 2 else REFUSED, i - 1)


def layers(ops: int) -> Body:
    """Composite ops, as in a plain export: two convolutions, then SiLU."""
    for i in range(1, ops + 1):
        if i % 3:
            yield (
                f"%v{i} = torch.aten.conv2d %v{i - 1}, %w, %none, %ones, %zeros, %ones,"
                " %one : !t, !w, !torch.none, !ints, !ints, !ints, !torch.int -> !t"
            )
        else:
            yield unary(i, "silu", i - 1)


SHAPES: dict[str, Callable[[int], Body]] = {
    shape.__name__: shape for shape in (chain, fan, dense, weights, alternating, layers)
}


def write(shape: str, ops: int, file: TextIO) -> None:
    line = "%v0"
    file.write(HEADER)
    for line in SHAPES[shape](ops):
        file.write(line + "\n")
    file.write(f"return {line.split()[0]} : !t\n}}\n")


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), sys.stdout)
