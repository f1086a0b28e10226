# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir -p %t/tmp && cd %t && %python %s %models
"""A slow call shows progress only on a terminal, and an interrupt leaves nothing."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

CALL = f"""
import part_opt, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    part_opt.compile("{sys.argv[1]}/cnn.pt2", ["mps", "--compile-partitions=backend=mps command=./slow"])
except KeyboardInterrupt:
    print("interrupted")
"""
Path("slow").write_text('#!/bin/sh\nexec sleep 600 > "$PIPE"\n')
Path("slow").chmod(0o755)


def start(name, stderr):
    """Returns the call, and a pipe that ends when its compiler does."""
    os.mkfifo(name)
    environment = {**os.environ, "TERM": "xterm", "TMPDIR": "tmp", "PIPE": name}
    call = subprocess.Popen(
        [sys.executable, "-c", CALL],
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
    )
    return call, Path(name).open()


screen, terminal = pty.openpty()
runs = [start("piped", subprocess.PIPE), start("watched", terminal)]
shown = b""
while shown.count(b"part_opt: compiling, ") < 2:
    shown += os.read(screen, 100)
assert b", 1 s" not in shown and list(Path("tmp").iterdir())

for call, compiler in runs:
    call.send_signal(signal.SIGINT)
    output, errors = call.communicate()
    assert output == b"interrupted\n" and not errors and compiler.read() == ""
assert not list(Path("tmp").iterdir())
os.write(terminal, b"END")
while not shown.endswith(b"END"):
    shown += os.read(screen, 100)
assert shown.endswith(b"\r\x1b[KEND")
