# RUN: env PYTHONPATH=%S/Inputs:%root/test/Inputs %python %s
from pathlib import Path

from op_tables import rule_rows, schemas
from rule_cases import read_cases

split = {
    case.name
    for path in Path(__file__).parent.glob("Rules/*.test")
    for case in read_cases(path)
    if case.name.removeprefix("aten.").removesuffix(".default") not in case.pieces
}
rows = list(rule_rows())
names = [name for row in rows for name in row]
assert rows
assert len(names) == len(set(names)), "an op has two rules"
assert not set(names) - set(schemas()), set(names) - set(schemas())
assert not (missing := [row for row in rows if not split.intersection(row)]), missing
