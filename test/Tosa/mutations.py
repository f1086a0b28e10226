# RUN: %python %s %S/Ops %t
"""Whatever is accepted lowers and validates, however odd its operands are.

Each op's test is changed at random: a number, a size, a rank, a dtype or the
count of operands.
"""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

from mutate import mutate

SPECS = [
    "TOSA-1.0+INT+FP+8k",
    "TOSA-1.0+FP+bf16",
    "TOSA-1.0+INT+int16",
    "TOSA-1.1+INT+FP+int64+shape+fp8e4m3",
]


def check(functions, spec, folder):
    text = "".join(
        re.sub(r"private @\S+?\(", f"@f{i}(", mutate(function), count=1)
        for i, function in enumerate(functions)
    )
    folder.with_suffix(".in").write_text(text)
    subprocess.run(
        [
            *("part-opt", folder.with_suffix(".in"), "-o", "/dev/null"),
            f"--arm-partition=decompose=none tosa-spec={spec}",
            *("--lower-to-tosa", f"--export-partitions=dir={folder}"),
        ],
        check=True,
    )
    validate = Path(__file__).parent / "Inputs/validate.py"
    subprocess.run([sys.executable, validate, folder], check=True)


def main():
    tests = "".join(x.read_text() for x in sorted(Path(sys.argv[1]).glob("*.mlir")))
    functions = re.findall(r"^func.func private .*?^}\n", tests, re.M | re.S)
    functions = [re.sub(r" attributes \{.*?\} \{", " {", x) for x in functions]
    scratch = Path(sys.argv[2])
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    random.seed(int(sys.argv[3]) if sys.argv[3:] else 0)
    for i, spec in enumerate(SPECS):
        check(functions * 2, spec, scratch / str(i))


main()
