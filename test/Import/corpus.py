# REQUIRES: corpus
# RUN: %python %s %corpus
"""Every archive of the corpus imports, and a plain export partitions no worse."""

import subprocess
import sys
from pathlib import Path

CORPUS = Path(sys.argv[1])


def run(*command, given=None):
    done = subprocess.run(command, input=given, capture_output=True)
    assert not done.returncode and not done.stderr, (command, done.stderr)
    return done.stdout


def partitions(path, backend):
    return run("part-opt", path, f"--{backend}-partition").count(b"part.backend =")


for path in [*CORPUS.glob("models/*.pt2"), *CORPUS.glob("legacy/*.pt2")]:
    text = run("part-opt", path)
    assert run("part-opt", given=text) == text, path

for path in CORPUS.glob("legacy/*.pt2"):
    assert partitions(path, "mps"), path

worse = []
twins = sorted(CORPUS.glob("models/*.core.pt2"))
assert twins
for core in twins:
    plain = core.with_name(core.name.replace(".core", ""))
    for backend in "arm", "mps":
        counts = partitions(plain, backend), partitions(core, backend)
        if counts[0] > counts[1]:
            worse.append((plain.name, backend, *counts))
assert not worse, worse
