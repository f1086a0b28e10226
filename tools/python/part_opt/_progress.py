"""One line that says what a slow call is doing, as the command shows it."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

QUIET_SECONDS = 2
ERASE = "\r\033[K"


@contextlib.contextmanager
def progress(stage: str, started: float) -> Iterator[None]:
    """`started` is the time.monotonic() at which the whole call began."""
    stream = sys.stderr
    if not (stream and stream.isatty()) or os.environ.get("TERM") == "dumb":
        yield
        return
    stopped = threading.Event()

    def tick() -> None:
        seconds = 0
        while not stopped.wait(1 - (time.monotonic() - started) % 1):
            seconds = round(time.monotonic() - started)
            if seconds >= QUIET_SECONDS:
                stream.write(f"{ERASE}part_opt: {stage}, {seconds} s\r")
                stream.flush()
        if seconds >= QUIET_SECONDS:
            stream.write(ERASE)
            stream.flush()

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
