# Programs that are not built with the sanitizers cannot load our libraries then.
# UNSUPPORTED: sanitizers
# RUN: %python %s %root %build %t
"""Every command in the docs works."""

import sys
from pathlib import Path

import manual

root, build, scratch = map(Path, sys.argv[1:])
for page in manual.pages(root):
    manual.run(page, root, build, scratch, has_peers=False)
