# RUN: %python %s
"""A slow run shows its progress on a terminal, and nowhere else.

Each run is held up by an input that does not end until the test says so.
"""

import os
import pty
import subprocess


def start(stderr):
    command = ["part-opt", "-o", "/dev/null"]
    environment = {**os.environ, "TERM": "xterm"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=stderr, env=environment
    )


screen, terminal = pty.openpty()
piped, watched = start(subprocess.PIPE), start(terminal)
shown = b""
while b"part-opt: reading, 3 s" not in shown:
    shown += os.read(screen, 100)
assert b", 1 s" not in shown

assert piped.communicate(b"module {}")[1] == b"" and piped.returncode == 0
watched.communicate(b"module {}")
os.write(terminal, b"END")
while not shown.endswith(b"END"):
    shown += os.read(screen, 100)
assert shown.endswith(b"\r\x1b[KEND") and watched.returncode == 0
