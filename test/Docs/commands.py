# Programs that are not built with the sanitizers cannot load our libraries then.
# UNSUPPORTED: sanitizers
# RUN: %python %s %root %build %t
"""Every command and Python example in the docs works, and prints what they say."""

import re
import sys
from pathlib import Path

import manual

root, build, scratch = map(Path, sys.argv[1:])
for page in manual.pages(root):
    output = manual.run(page, root, build, scratch, has_peers=False).splitlines()
    for shown in re.findall(
        r"<!-- printed -->\n```text\n(.*?)```", page.read_text(), re.S
    ):
        assert set(shown.splitlines()) <= set(output), (page, output)
