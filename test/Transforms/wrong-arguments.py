# RUN: env PYTHONPATH=%S/Inputs:%root/test/Inputs %python %s > %t.mlir
# RUN: part-opt --decompose-aten %t.mlir -o /dev/null
"""The dialect does not verify ATen ops, so rules meet calls that make no sense.

Each must leave valid IR, without a crash or a hang.
"""

import random
import sys
from pathlib import Path

from rule_cases import Case, Function, Tensor, read_cases

NUMBERS = [0, 1, -1, 2, -2, 3, -5, 64, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
SIZES = ["0", "1", "2", "3", "?", "?", str(2**31 - 1), str(2**62)]
OTHERS = [None, True, int, [], "", "...,->", 0.0, -0.5, float("inf"), float("nan")]


def any_tensor():
    sizes = random.choices(SIZES, k=random.choice([0, 1, 2, 3, 4, 5, 63, 64, 65]))
    return Tensor(random.choice(["f32", "f16", "i1", "si64", "unk"]), ",".join(sizes))


def spoil(value):
    if random.random() < 0.25:
        return random.choice([*OTHERS, any_tensor(), any_tensor(), [1] * 64])
    if isinstance(value, Tensor):
        sizes = value.sizes.split(",") if value.sizes else []
        at = random.randint(0, len(sizes))
        sizes[at : at + random.randint(0, 1)] = random.sample(
            SIZES, random.randint(0, 1)
        )
        return Tensor(value.dtype, ",".join(sizes), value.is_used)
    if isinstance(value, list) and value:
        return random.choice([value[1:], value + value[:1], spoil_one(value)])
    return random.choice(NUMBERS)


def spoil_one(values):
    at = random.randrange(len(values))
    return [*values[:at], spoil(values[at]), *values[at + 1 :]]


random.seed(int(sys.argv[1]) if sys.argv[1:] else 0)
paths = sorted(Path(__file__).parent.glob("Rules/*.test"))
for number, case in enumerate([x for path in paths for x in read_cases(path)] * 20):
    values = case.arguments + case.results
    for _ in range(random.randint(1, 2)):
        values = spoil_one(values)
    count = len(case.arguments)
    arguments = values[: count - (random.random() < 0.02)]
    print(Function(f"f{number}", Case(case.name, arguments, values[count:], [])).text)
