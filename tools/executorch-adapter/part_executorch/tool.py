"""Runs part-opt on a saved program, and reads its tags."""

import json
import os
import re
import subprocess
import sysconfig
import warnings
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class PartOptError(RuntimeError):
    """part-opt could not be run, or failed. The text has its diagnostics."""


@dataclass(frozen=True)
class Decision:
    tags: dict[str, str]  # by node name; a node left on the host has none
    report: dict[str, Any]


def _pass_flag(partition_pass: str, skipped: Sequence[str]) -> str:
    match = re.fullmatch(r"-*([\w-]+-partition)(?:=(.*))?", partition_pass, re.DOTALL)
    if not match:
        raise PartOptError(
            f"{partition_pass!r} is not a partition pass, such as "
            "'--arm-partition=tosa-spec=TOSA-1.0+FP'"
        )
    # A list option that is given twice holds the items of both.
    options = [match[2] or "", "tag-only"]
    # The tags go on the original graph, so the pass must not change it.
    keeping = "decompose=none", "optimize=false"
    options += [x for x in keeping if x not in options[0].split()]
    if skipped:
        options.append(f"op-names-to-skip={','.join(skipped)}")
    return f"--{match[1]}={' '.join(options).strip()}"


def _report(tool: str, path: Path, flag: str) -> dict[str, Any]:
    report = "--partition-report=format=json file=-"
    command = [tool, str(path), flag, report, "-o", os.devnull]
    # pip puts part-opt in the second, which a notebook's PATH may lack.
    folders = [os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")]
    environment = {**os.environ, "PATH": os.pathsep.join(folders)}
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, check=False, env=environment
        )
    except OSError as error:
        raise PartOptError(
            f"cannot run {tool} ({error.strerror}); put it on PATH or pass tool="
        ) from error
    if done.returncode:
        raise PartOptError(done.stderr.strip() or f"{tool} gave {done.returncode}")
    # ExecuTorch gives a partitioner fake weights, so that much is expected.
    for line in done.stderr.splitlines():
        if "have no values" not in line:
            warnings.warn(line, stacklevel=2)
    parsed: dict[str, Any] = json.loads(done.stdout)
    return parsed


def decide(
    tool: str,
    path: Path,
    partition_pass: str,
    skipped: Sequence[str] = (),
    barred: Container[str] = (),
) -> Decision:
    """`barred` nodes are skipped only if part-opt has no reason of its own.

    So is a shared dq whose copies part ways: part-opt copies it for each user,
    which a partitioner may not do. part-opt then groups again, since taking a
    node out of a finished partition can make a cycle.
    """
    while True:
        report = _report(tool, path, _pass_flag(partition_pass, skipped))
        places: dict[str, set[str | None]] = defaultdict(set)
        for op in report["host"]:
            places[op["name"]].add(None)
        for partition in report["partitions"]:
            for op in partition["ops"]:
                places[op["name"]].add(partition["tag"])
        misplaced = [
            name
            for name, tags in places.items()
            if len(tags) > 1 or (name in barred and tags != {None})
        ]
        if not misplaced:
            tags = {name: tag for name, [tag] in places.items() if tag}
            return Decision(tags, report)
        if set(misplaced) <= set(skipped):
            raise PartOptError(f"part-opt did not leave {misplaced[0]} on the host")
        skipped = [*skipped, *misplaced]
