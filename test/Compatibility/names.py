# RUN: %python %s %S/Inputs %models %build
"""No released pass, option, C function or JSON key has gone."""

import json
import re
import subprocess
import sys
from pathlib import Path

from part import opt, report

inputs, models, build = map(Path, sys.argv[1:])
symbols = subprocess.check_output(["nm", "-D", build / "lib/libPart.so"], text=True)
offered = set(re.findall(r"[\w-]+", opt("--help") + symbols))
released = {n for n in (inputs / "names.txt").read_text().splitlines() if n[0] != "#"}
assert released <= offered, released - offered


def paths(value, path=""):
    if isinstance(value, dict):
        return {p for key in value for p in paths(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {p for item in value for p in paths(item, path + "[]")}
    return {(path, type(value))}


stored = paths(json.loads((inputs / "classifier-v1.json").read_text()))
current = paths(report(models / "classifier.pt2", "--arm-partition"))
assert stored <= current, stored - current
