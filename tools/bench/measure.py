"""Runs commands in turn, and takes medians of their time and peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
SLOW = 60  # seconds, past which a command runs only once


@dataclass
class Run:
    seconds: float
    megabytes: float
    stdout: str
    stderr: str


@dataclass
class Runs:
    """The runs of one command. There are none if it ran out of time."""

    runs: list[Run]

    def median(self, read: Callable[[Run], float]) -> float:
        return statistics.median(map(read, self.runs))

    @property
    def seconds(self) -> float:
        return self.median(lambda run: run.seconds)

    @property
    def megabytes(self) -> float:
        return self.median(lambda run: run.megabytes)


def run_once(command: Command, limit: float | None) -> Run | None:
    """None if the command took longer than `limit` seconds. A failure is fatal."""
    # No run is to pay for freeing the file of the one before, which is its last word.
    if str(command[-1]).endswith(".pte"):
        Path(command[-1]).unlink(missing_ok=True)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        # A child's peak starts at its parent's size, so this process stays small.
        process = subprocess.Popen(command, stdout=out, stderr=err)
        timer = threading.Timer(limit or threading.TIMEOUT_MAX, process.kill)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        timer.cancel()
        if limit and seconds >= limit:
            return None
        out.seek(0)
        err.seek(0)
        if process.returncode:
            shown = " ".join(map(str, command))
            sys.exit(f"{shown}: exit {process.returncode}\n{err.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss * 1024 / 1e6, out.read(), err.read())


def side_by_side(
    commands: Sequence[Command], count: int, limit: float | None = None
) -> list[Runs]:
    """Alternates between the commands, so that a busy spell hits them all."""
    results = [Runs([]) for _ in commands]
    for turn in range(count):
        for command, result in zip(commands, results, strict=True):
            if turn and (not result.runs or result.seconds > SLOW):
                continue
            run = run_once(command, limit)
            result.runs = [*result.runs, run] if run else []
    return results
