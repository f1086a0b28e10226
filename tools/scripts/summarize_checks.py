"""Counts the results of .ci/run, and fails on a failure or an unexpected skip.

For each suite or step, FOLDER has NAME.status with its exit status. For each
suite it also has lit's NAME.json. A step counts as one test.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# lit's words for the skips that are meant.
NEEDS_CORPUS = "Test requires the following unavailable features: corpus"
NOT_SANITIZED = (
    "Test does not support the following features and/or targets: sanitizers"
)

Result = tuple[str, str]  # "passed", "failed" or "skipped", and of what


def succeeded(folder: Path, name: str) -> bool:
    path = folder / f"{name}.status"
    return path.exists() and path.read_text().strip() == "0"


def is_expected_skip(suite: str, test: str, why: str, has_corpus: bool) -> bool:
    if why == NEEDS_CORPUS or ":: Corpus/" in test:
        return not has_corpus
    return why == NOT_SANITIZED and suite == "sanitized"


def results_of(folder: Path, suite: str, has_corpus: bool) -> Iterator[Result]:
    path = folder / f"{suite}.json"
    tests = json.loads(path.read_text())["tests"] if path.exists() else []
    for test in tests:
        name, code = f"{suite}: {test['name']}", test["code"]
        why = test["output"].strip()
        if code == "PASS":
            yield "passed", name
        elif code != "UNSUPPORTED":
            yield "failed", f"{name} ({code})"
        elif is_expected_skip(suite, name, why, has_corpus):
            yield "skipped", f"{name} ({why})"
        else:
            yield "failed", f"{name} (unexpected skip: {why})"
    has_failure = any(test["code"] not in ("PASS", "UNSUPPORTED") for test in tests)
    if not tests or not (has_failure or succeeded(folder, suite)):
        yield "failed", f"{suite} did not run to its end"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suites", nargs="+", default=[])
    parser.add_argument("--steps", nargs="+", default=[])
    parser.add_argument("--no-corpus", dest="has_corpus", action="store_false")
    args = parser.parse_args()
    results = [
        result
        for suite in args.suites
        for result in results_of(args.folder, suite, args.has_corpus)
    ]
    results += [
        ("passed" if succeeded(args.folder, step) else "failed", step)
        for step in args.steps
    ]
    for outcome, name in sorted(results, reverse=True):
        if outcome != "passed":
            print(outcome, name)
    counts = Counter(outcome for outcome, _ in results)
    print(", ".join(f"{counts[x]} {x}" for x in ("passed", "failed", "skipped")))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
