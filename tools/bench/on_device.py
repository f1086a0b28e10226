"""Loads programs into the tests' runner, which can turn XNNPACK's weight cache on."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[2] / "test/Peers/Inputs"))
from device import Device, Settings

__all__ = ["Device", "load"]


def load(paths: Iterable[str]) -> list[Any]:
    """In one process with one thread, as `Module` loads them on a phone."""
    device = Device()
    return [device.load(path, Settings("file", guards_arenas=False)) for path in paths]
