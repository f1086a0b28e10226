# RUN: %python %s %t 0 80 302177 302459 302777 303604 304095 500071 500669
"""Harsh random programs on the host, on XNNPACK and as TOSA, against PyTorch in f64.

usage: search.py FOLDER FIRST_SEED COUNT [SEED...]

A program that is wrong is shrunk to a few ops, and printed. Programs that are in FOLDER
already are not drawn again.
"""

import copy
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import torch
from harsh_check import check
from harsh_programs import save, saved_program
from source_check import Refused, Wrong


def fault_of(source, target, stem):
    saved = save(source, stem)
    try:
        return saved and check(saved, target, {})
    except (Wrong, Refused) as error:
        return error if isinstance(error, Wrong) else None


def without(source, line):
    """Drops a line. If its value is read, that becomes an input with those elements."""
    source, name = copy.deepcopy(source), line.partition(" = ")[0]
    at = source.lines.index(line)
    if re.search(rf"\b{name}\b", " ".join(source.lines[at + 1 :])):
        x = source.replay(source.lines[: at + 1])[name]
        dtype, elements = str(x.dtype).removeprefix("torch."), x.flatten().tolist()
        source.inputs[name] = list(x.shape), dtype, 0, 0, 0, elements, None
    del source.lines[at]
    source.second_method -= at < source.second_method
    source.outputs = [k for k in source.outputs if k != name]
    source.drop_unused()
    return source


def shrink(source, target, fault, stem):
    source = copy.deepcopy(source)
    if fault.args[0] in source.outputs:
        alone = copy.deepcopy(source)
        alone.outputs = [fault.args[0]]
        source = alone if fault_of(alone, target, stem) else source
    for line in reversed(source.lines):
        try:
            smaller = without(source, line)
            smaller.outputs = smaller.outputs or [smaller.lines[-1].split()[0]]
            found = fault_of(smaller, target, stem)
        except Exception:  # what is left is no program
            continue
        source, fault = (smaller, found) if found else (source, fault)
    return source, fault


def describe(source):
    used = re.findall(r"\w+", " ".join(source.lines))
    for name, x in source.tensors().items():
        if name in used:
            first = ", ".join(f"{item:.8g}" for item in x.flatten()[:6].tolist())
            print(f"    {name}: {x.dtype}{list(x.shape)} = {first}, ...")
    print(*(f"    {line}" for line in source.lines), sep="\n")
    print(f"    core: {source.is_core}, dynamic: {source.dynamic}", flush=True)


def main(folder, first, count, *more):
    warnings.simplefilter("ignore")
    counts = Counter(wrong=0, refused=0)
    for seed in [*range(int(first), int(first) + int(count)), *map(int, more)]:
        saved, judges, outcomes = saved_program(seed, folder), {}, {"right"}
        targets = ["host", "xnnpack", f"tosa-1.{seed // 10 % 2}"]
        targets += ["cortex-a76"] * (seed // 10 % 4 == 0)
        for target in targets if saved else []:
            try:
                with torch.no_grad():
                    check(saved, target, judges)
            except Refused as error:
                print(seed, target, "refuses:", error, flush=True)
                outcomes.add("refused")
            except Wrong as fault:
                if "wrong" in outcomes:
                    print(seed, target, "is wrong too:", *fault.args)
                    continue
                outcomes.add("wrong")
                stem = Path(folder, f"shrunk{seed}")
                source, least = shrink(saved.source, target, fault, stem)
                print(seed, target, "is wrong:", *least.args)
                describe(source)
        worst = next(x for x in ("wrong", "refused", "right") if x in outcomes)
        counts[worst if saved else "not exported by PyTorch"] += 1
    print(dict(counts))
    assert not counts["wrong"] and counts["right"] > 24 * counts["refused"]


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
