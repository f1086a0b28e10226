"""Reads which ops the tables of decomposition rules name."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def full_name(name):
    name = name if name.startswith("prims.") else "aten." + name
    return name if name.count(".") == 2 else name + ".default"


def rule_rows():
    """For each row, its names, such as aten.relu6.default."""
    for path in sorted(ROOT.glob("lib/Transforms/Rules/*.c")):
        table = path.read_text().partition("Rules[] = {")[2]
        for row in re.findall(r'\{((?:"[^"]*"\s*)+),', table):
            yield [full_name(name) for name in row.replace('"', " ").split()]
