"""The code's own op tables, as part-op-tables prints them."""

import re
import subprocess
from fnmatch import fnmatchcase
from functools import cache


@cache
def _rows(table):
    text = subprocess.check_output(["part-op-tables", "--" + table], text=True)
    assert text, f"the table {table} is empty"
    return text.splitlines()


def words_of(table):
    """A kernel's word may name its overload, after an equals sign."""
    return {word.split("=")[0] for row in _rows(table) for word in row.split()}


def full_name(name):
    name = (
        name
        if name.startswith(("prim.", "prims.", "quantized_", "torchao."))
        else "aten." + name
    )
    return name if name.count(".") == 2 else name + ".default"


def rule_rows():
    """For each decomposition rule, its ops, such as aten.relu6.default."""
    return [[full_name(name) for name in row.split()] for row in _rows("rules")]


def lowered_ops():
    """The ops with a lowering to TOSA, other than q and dq ops."""
    return {op for op in words_of("lowered-ops") if op.startswith(("aten.", "prims."))}


def spellings(op):
    """The names that a table may have for `op`."""
    overload = op.removeprefix("aten.")
    return op, overload, overload.removesuffix(".default")


def _named_by(table):
    """The ops with a schema that a table of names and wildcards covers."""
    names = words_of(table)
    wildcards = [x for x in names if "*" in x]
    return {
        op
        for op, arguments in schemas().items()
        if "!" not in arguments
        and (
            names.intersection(spellings(op))
            or any(fnmatchcase(spellings(op)[1], x) for x in wildcards)
        )
    }


def interpreted_ops():
    """The ops that the interpreter has a kernel for."""
    return {
        op for op in _named_by("eval-ops") if re.search(r"Tensor|dtype", schemas()[op])
    }


def ops_with_shape_rules():
    return _named_by("shape-rules")


@cache
def schemas():
    """Each op's arguments, as `name type default`, separated by semicolons."""
    return dict(row.split(" ", 1) for row in _rows("schemas"))


@cache
def operand_counts():
    """How many operands torch-mlir gives each op, by its name in MLIR."""
    return {name: int(n) for name, n in map(str.split, _rows("operand-counts"))}


def xnnpack_ops():
    return set(map(full_name, words_of("xnnpack-ops")))


def kernel_ops():
    """The tensor ops that are calls of ExecuTorch's kernels."""
    return set(map(full_name, words_of("kernels")))


def substituted_ops():
    """The ops that a program may compute in another way."""
    return set(map(full_name, words_of("substitutes")))
