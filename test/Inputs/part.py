"""Runs part-opt for the tests that are written in Python."""

import json
import subprocess


def opt(*arguments, text=None, check=True):
    """Returns what part-opt prints, or the whole result if it may fail."""
    done = subprocess.run(
        ["part-opt", *map(str, arguments)], input=text, capture_output=True, text=True
    )
    if not check:
        return done
    assert done.returncode == 0, (arguments, done.stderr[:2000])
    return done.stdout


def report(*arguments, text=None):
    flag = "--partition-report=format=json file=-"
    return json.loads(opt(*arguments, flag, "-o", "/dev/null", text=text))


def names(partition):
    return [op["name"] for op in partition["ops"]]
