"""Runs the `sh` and `python` blocks of the README and the docs."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(sh|python)\n(.*?)^```$", re.M | re.S)


def pages(root):
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]


def needs_peers(page):
    return any(mark == "needs peers" for mark, _, _ in BLOCK.findall(page.read_text()))


def run(page, root, build, scratch, has_peers):
    """Runs a page's blocks in order, in an empty folder. Returns their output.

    The Python blocks are one program, which comes last.
    """
    blocks = {"sh": "set -euo pipefail\n", "python": ""}
    for mark, language, block in BLOCK.findall(page.read_text()):
        assert mark in ("", "needs peers", "needs a model", "run by .ci/run"), page
        if mark == "run by .ci/run":
            assert block.strip() + " " in (root / ".ci/run").read_text(), block
        elif not mark or (has_peers and mark == "needs peers"):
            blocks[language] += block
    script = blocks["sh"]
    if blocks["python"]:
        script += shlex.join([sys.executable, "-c", blocks["python"]])
    shutil.rmtree(scratch, ignore_errors=True)
    Path(scratch).mkdir(parents=True)
    for target in (root / "test", root / "docs", root / "tools"):
        Path(scratch, target.name).symlink_to(target)
    Path(scratch, "build").symlink_to(build)
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=scratch,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, f"{page}:\n{done.stdout[-3000:]}"
    return done.stdout
