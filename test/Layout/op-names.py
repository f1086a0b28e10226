# RUN: %python %s %root
"""Every op that a table or any other code of lib/ names is one that exists."""

import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from op_tables import operand_counts, schemas, spellings, words_of

TABLES = "rules lowered-ops eval-ops shape-rules kernels substitutes xnnpack-ops"
# The dialect's own ops have no schema, and their keys are made in the same way.
dialect = (Path(sys.argv[1]) / "lib/Torch/Dialect/Dialect.c").read_text()
in_mlir = {*operand_counts(), *re.findall(r'"(torch\.[\w.]+)"', dialect)}
keys = {x.removeprefix("torch.") for x in in_mlir}
keys = {x if x.count(".") > 1 else x + ".default" for x in keys} | set(schemas())
keys |= {"higher_order.cond", "higher_order.while_loop", "tosa.identity"}
NAMES = {name for key in keys for name in spellings(key)} | in_mlir
OTHER_DIALECTS = "tosa.", "linalg.", "arith.", "stablehlo.", "onnx."
ROWS = re.compile(r"partFindRow|const PartIntegerRow \w+\[|Parametrized\[")
STRINGS = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')
NAME = re.compile(
    r"(?<![\w.%])(?:torch\.)?(?:aten|prims|quantized_decomposed|torchao)\.[\w.*]*[\w*](?![\w.%*])"
)


def exists(name):
    return any(fnmatchcase(x, name) for x in NAMES) if "*" in name else name in NAMES


def misspelt(source):
    """The full names in the strings of a source file. The compiler joins neighbours."""
    for strings in STRINGS.findall(re.sub(r"^\s*//.*", "", source, flags=re.M)):
        text = re.sub(r'"\s*"', "", strings)
        yield from (name for name in NAME.findall(text) if not exists(name))


def misspelt_rows(source):
    """The names at the start of a table's rows, which may be short."""
    for strings in re.findall(r'^    \{((?:"[^"]*"\s*)+),', source, re.M):
        yield from (
            x for x in re.sub(r'"\s*"', "", strings).strip('"').split() if not is_op(x)
        )


def is_op(name):
    return exists(name) or name.startswith(OTHER_DIALECTS)


def is_excused(path, name):
    """The importer adds overloads itself, and some code compares only a prefix."""
    is_prefix = "Import" in path.parts or name.endswith("_per_")
    is_executorchs = name == "quantized_decomposed.mixed_*"
    return is_executorchs or (is_prefix and exists(name + "*"))


assert list(misspelt('f("aten.relu.default " "aten.rleu.default");')) == [
    "aten.rleu.default"
]
assert list(misspelt('{"aten.relu.default"\n "aten.neg.default"}'))
assert list(misspelt_rows('    {"relu rleu "\n "neg", f},')) == ["rleu"]
assert not exists("sofmax.int") and not exists("sofmax.*")

found = [
    f"{x}: {name}" for x in TABLES.split() for name in words_of(x) if not exists(name)
]
for path in sorted(Path(sys.argv[1], "lib").rglob("*.[ch]")):
    source = path.read_text()
    names = [*misspelt(source), *(misspelt_rows(source) if ROWS.search(source) else ())]
    found += [f"{path.name}: {name}" for name in names if not is_excused(path, name)]
assert not found, "\n" + "\n".join(found)
