# RUN: %python %s %root %build %t
"""The commands in the docs that need a peer work too."""

import os
import re
import sys
from pathlib import Path

import manual

root, build, scratch = map(Path, sys.argv[1:])
# In place of `pip install`, which would change the peers' environment.
os.environ["PYTHONPATH"] += f"{os.pathsep}{root}/tools/executorch-adapter"
for page in filter(manual.needs_peers, manual.pages(root)):
    output = manual.run(page, root, build, scratch, has_peers=True)
    if page.name == "walkthrough.md":
        for shown in re.findall(r"^```text\n(.*?)^```$", page.read_text(), re.M | re.S):
            assert all(line in output for line in shown.splitlines()), output
