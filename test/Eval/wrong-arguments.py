# RUN: %python %s %root/test/Tosa/Ops > %t.mlir
# RUN: part-opt %t.mlir "--custom-partition=ops=aten.lgamma.default optimize" -o %t.folded
# RUN: FileCheck %s < %t.folded
# CHECK: func.func @intact
# CHECK-NOT: torch.aten
# CHECK: return
"""The dialect does not verify ATen ops, so kernels meet calls that make no sense.

Each op's test is changed at random, and gets constant operands, so that folding
runs it. None may crash, hang or touch memory that is not its own.
"""

import random
import re
import sys
from pathlib import Path

from mutate import mutate

HEAD = re.compile(r"func.func private @\S+?\((.*?)\) -> (\(.*\)) attributes.*\{")


def literal(match):
    name, whole, sizes, dtype = match[1], match[2], match[3], match[4]
    shape = "".join(f"{size}x" for size in sizes.split(",") if size)
    number = "true" if dtype == "i1" else "1" if "i" in dtype[:2] else "1.5"
    stored = f"dense<{number}> : tensor<{shape}{dtype}>"
    return f"\n  {name} = torch.vtensor.literal({stored}) : {whole}"


def on_constants(name, function):
    """None if an operand could not be a literal."""
    head = HEAD.match(function)
    if re.search(r"\?|\*|unk|2147483647", head[1]):
        return None
    tensors = re.finditer(r"(%\w+): (!torch.vtensor<\[([\d,]*)\],(\w+)>)", head[1])
    start = f"func.func @{name}() -> {head[2]} {{" + "".join(map(literal, tensors))
    return start + function[head.end() :]


random.seed(int(sys.argv[2]) if sys.argv[2:] else 0)
texts = [x.read_text() for x in sorted(Path(sys.argv[1]).glob("*.mlir"))]
functions = re.findall(r"^func.func private.*?^\}", "".join(texts), re.M | re.S)
print(on_constants("intact", next(x for x in functions if "@convolution(" in x)))
for number, function in enumerate(functions * 12):
    print(on_constants(f"f{number}", mutate(function)) or "")
