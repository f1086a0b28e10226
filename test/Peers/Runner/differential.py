# RUN: %python %s %t 0 60 501488
"""Random programs, through part-opt and part-run, against eager PyTorch.

usage: differential.py FOLDER FIRST_SEED COUNT [SEED...]

Programs that are in FOLDER already are not drawn again. Each rSEED.json there
holds the statements of one.
"""

import re
import sys
from collections import Counter

from random_programs import load_source, save_program
from source_check import Refused, Wrong, check

FLOAT_TARGETS = [
    "--arm-partition",
    "--arm-partition=tosa-spec=TOSA-1.1+INT+FP+int16+int64+shape",
    "--arm-partition=optimize=false",
    "--decompose-aten",
    "--neuropilot-partition",
    "--mps-partition",
]
INTEGER_TARGETS = [
    "--arm-partition=target=ethos-u85-256",
    "--arm-partition=tosa-spec=TOSA-1.0+INT+int16",
    "--arm-partition=tosa-spec=TOSA-1.0+INT+int16+u55",
]
# What the docs say is refused.
LIMITS = re.compile(
    r"cannot follow the write|elements share memory|uint8, and must be a float"
    r"|changes the shape of an input|has size 0"
)


def main(folder, first, count, *more):
    counts, failed = Counter(right=0), False
    for seed in [*range(int(first), int(first) + int(count)), *map(int, more)]:
        model = save_program(seed, folder)
        if not model:
            counts["not exported by PyTorch"] += 1
            continue
        source = load_source(model)
        targets = INTEGER_TARGETS if source.kind == "quantized" else FLOAT_TARGETS
        try:
            target = targets[seed // 10 % len(targets)]
            counts["of these, on the reference model too"] += check(
                model, target, uses_reference=seed % 3 == 0
            )
            counts["right"] += 1
        except (Refused, Wrong) as error:
            verdict = type(error).__name__.lower()
            print(f"{seed} {verdict}: {error}", flush=True)
            counts[verdict] += 1
            failed |= verdict == "wrong" or not LIMITS.search(str(error))
    print(dict(counts))
    assert not failed and counts["right"] >= 0.97 * (
        counts["right"] + counts["refused"]
    )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
