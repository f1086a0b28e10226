# RUN: %python %s %S/Inputs %models %build
"""No released pass, option, C function or JSON key has gone."""

import json
import re
import subprocess
import sys
from pathlib import Path

from part import opt, report

inputs, models, build = map(Path, sys.argv[1:])


def pairs(name, options):
    return {(name, None), *((name, option) for option in options)}


def output(*command):
    return subprocess.check_output(command, text=True)


# The hidden help is MLIR's own list of the passes and options that it parses.
offered = set()
for name, lines in re.findall(
    r"^ {6}(--[\w-]+) .*\n((?: {8}--.*\n)*)", opt("--help-hidden"), re.M
):
    offered |= pairs(name, re.findall(r"^ +--([\w-]+)", lines, re.M))
runner = re.findall(r"^  --([\w-]+)", output("part-run", "--help"), re.M)
offered |= pairs("part-run", runner)
symbols = output("nm", "-Dj", "--defined-only", build / "lib/libPart.so")
offered |= {(symbol.partition("@")[0], None) for symbol in symbols.split()}

released = set()
for name, *options in map(str.split, (inputs / "names.txt").read_text().splitlines()):
    if name != "#":
        released |= pairs(name, options)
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
