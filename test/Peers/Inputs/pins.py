"""How many samples must match PyTorch, so that nothing passes by refusing them."""

import fcntl
import json
import os
from pathlib import Path

PATH = Path(__file__).with_name("pins.json")
# A pin that lags far behind would let as many new refusals through.
SLACK = 1.02


def check(test, counts):
    """With lit's `-D repin`, records `counts` instead."""
    if "PART_REPIN" in os.environ:
        with PATH.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            pins = json.load(file) | {test: counts}
            file.seek(0)
            file.truncate()
            file.write(json.dumps(pins, indent=2, sort_keys=True) + "\n")
    pinned = json.loads(PATH.read_text()).get(test, {})
    holds = pinned.keys() == counts.keys() and all(
        pin <= counts[name] <= pin * SLACK for name, pin in pinned.items()
    )
    assert holds, (
        f"{dict(counts)} match, but {PATH.name} has {pinned}. If that is meant, "
        "run this test with LIT_OPTS='-D repin'"
    )
