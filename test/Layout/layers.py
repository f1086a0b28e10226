# RUN: %python %s %root
"""lib/ keeps to the layers in docs/development.md, and each name has one home."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rows = re.findall(
    r"^\| (\d+) \| `(\w+)` \|([^|]*)\|",
    (root / "docs/development.md").read_text(),
    re.M,
)
layers = {folder: int(layer) for layer, folder, _ in rows}
subfolders = {folder: re.findall(r"`(\w+)`", order) for _, folder, order in rows}
UPSTREAM = {"llvm", "llvm-c", "mlir", "mlir-c", "part-c"}

# A forward declaration, `typedef struct A A;`, defines nothing.
DEFINITION = re.compile(
    r"^\} (\w+);"
    r"|^struct (\w+) \{"
    r"|^typedef (?!struct \w+ \w+;)[^;{]*?[ *](\w+)(?:\[[^;]*\])?;"
    r"|^typedef [\w *]+?(?:\(\*)?\b(?!PART_)(\w+)\)?\((?!\*)",
    re.M,
)


def rank(path):
    """A file's place within its folder, or None if the table gives it none."""
    folder, *rest = path.split("/")
    order = subfolders.get(folder)
    if order is None or not rest:
        return None
    if not order or len(rest) == 1:
        return len(order)
    return order.index(rest[0]) if rest[0] in order else None


def may_include(path, header):
    if rank(header) is None:
        return False
    ours, theirs = path.split("/")[0], header.split("/")[0]
    if ours == theirs:
        return rank(header) <= rank(path)
    return layers[theirs] < layers[ours]


def faults(files):
    homes = {}
    for path, text in files.items():
        if rank(path) is None:
            yield f"{path} has no place in the table"
            continue
        for quote, header in re.findall(
            r'^\s*#\s*include\s*(["<])([^">]*)', text, re.M
        ):
            top = header.split("/")[0]
            is_ours = top in layers or (quote == '"' and top not in UPSTREAM)
            if is_ours and not may_include(path, header):
                yield f"{path} may not include {header}"
        if not path.startswith("Attributes/"):
            for name in re.findall(r'"(part\.\w+)', text):
                yield f"{path} spells {name}"
        if path.endswith(".h"):
            for name in map("".join, DEFINITION.findall(text)):
                if homes.setdefault(name, path) != path:
                    yield f"{path} defines {name}, as {homes[name]} does"


for path, text in [
    ("Support/A.c", '#include "Bridge/A.h"'),
    ("Support/A.c", "#include <Bridge/A.h>"),
    ("Support/A.c", '#include "../Bridge/A.h"'),
    ("Partition/A.c", '#include "Transforms/A.h"'),
    ("Torch/Dialect/A.c", '#include "Torch/Semantics/A.h"'),
    ("Import/Graph/A.c", '#include "Import/A.h"'),
    ("Import/Other/A.c", ""),
    ("Other/A.c", ""),
    ("Report/A.c", 'get(op, "part.tag");'),
    ("Report/A.h", "typedef struct A {\n  int a;\n} A;"),
    ("Report/A.h", "struct A {\n  int a;\n};"),
    ("Report/A.h", "typedef PART_VECTOR(int *) A;"),
    ("Report/A.h", "typedef void A(int a,\n  int b);"),
    ("Report/A.h", "typedef B *(*A)(int a);"),
]:
    assert len(list(faults({"Support/B.h": "typedef int A;", path: text}))) == 1, text

sources = {
    path.relative_to(root / "lib").as_posix(): path.read_text()
    for path in sorted((root / "lib").rglob("*"))
    if path.suffix in (".c", ".cpp", ".h", ".inc")
}
found = list(faults(sources))
for folder, order in subfolders.items():
    for place in [folder, *(f"{folder}/{name}" for name in order)]:
        if not any(path.startswith(place + "/") for path in sources):
            found.append(f"{place} is in the table, and has no source")
assert rows
assert not found, "\n" + "\n".join(found)
