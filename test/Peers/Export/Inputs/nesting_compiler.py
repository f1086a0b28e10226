"""A vendor's compiler, for tests: a partition's blob is a program that runs it."""

import re
import subprocess
import sys
from pathlib import Path

source, blob = sys.argv[1:]
text = re.sub(
    r"attributes \{part\.backend.*\} \{$", "{", Path(source).read_text(), flags=re.M
)
text = re.sub(r"func\.func @\w+", "func.func @main", text, count=1)
command = ["part-opt", f"--export-program=file={blob}", "-o", "/dev/null"]
subprocess.run(command, input=text, text=True, check=True)
