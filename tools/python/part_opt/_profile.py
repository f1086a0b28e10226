"""Times the steps of a program, by the events that ExecuTorch's runtime records."""

from __future__ import annotations

import importlib
import json
import re
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._report import Report
from ._runtime import call, describe, load

if TYPE_CHECKING:
    from ._compile import Program

INSTRUCTIONS = "OPERATOR_CALL", "DELEGATE_CALL", "MOVE_CALL", "JF_CALL"
PRODUCT = re.compile("Convolution|Deconvolution|Fully Connected|Batch Matrix Multiply")
MOST_ROWS = 20


@dataclass(frozen=True)
class Row:
    """`step` is a kernel, a partition, or one of XNNPACK's kernels in a partition."""

    seconds: float
    step: str
    name: str = ""
    module: str = ""
    location: str = ""


class Profile:
    """`rows` has the slowest step first, and `report` shows them on its page."""

    def __init__(self, rows: list[Row], report: Report) -> None:
        self.rows, self.seconds = rows, sum(row.seconds for row in rows)
        # The page holds this text in a script element.
        data = json.dumps({**report, "profile": list(map(asdict, rows))})
        data = data.replace("<", "\\u003c")
        page = report.html.replace(report.json, data)
        self.report = Report(f"{report.text}\n{self!r}\n", data, page)

    def __repr__(self) -> str:
        lines = [f"{'ms':>9} {'Share':>6}  {'Step':<38} Module and line"]
        for row in self.rows[:MOST_ROWS]:
            where = ", ".join(filter(None, [row.module, Path(row.location).name]))
            share = row.seconds / (self.seconds or 1)
            lines.append(
                f"{row.seconds * 1e3:9.3f} {share:6.1%}  {row.step:<38} {where}"
            )
        lines.append(f"{self.seconds * 1e3:9.3f} in all {len(self.rows)} steps")
        return "\n".join(line.rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def profile(program: Program, inputs: Any, method: str, runs: int) -> Profile:
    if runs < 1:
        raise ValueError("runs must be at least 1")
    loaded = load(program, enable_etdump=True, debug_buffer_size=0)
    steps = describe(program, method)["steps"]
    runnable = loaded.load_method(method)
    for _ in range(1 + runs):
        call(program, runnable, inputs)
    reader = importlib.import_module("executorch.devtools.etdump.serialize")
    with tempfile.TemporaryDirectory(prefix="part-") as scratch:
        path = Path(scratch, "events")
        loaded.write_etdump_result_to_file(str(path), f"{path}.data")
        blocks = reader.deserialize_from_etdump_flatcc(path.read_bytes()).run_data
    products = {
        x["function"]: x.get("products", []) for x in program.report["partitions"]
    }
    times = defaultdict(list)
    for block in blocks[-runs:]:  # the first run sets up memory
        totals: Counter[tuple[str, ...]] = Counter()
        events = [x.profile_event for x in block.events if x.profile_event]
        for step, origin, nanoseconds in _attribute(events, steps, products):
            where = (origin.get(key, "") for key in ("name", "module", "location"))
            totals[(step, *where)] += nanoseconds
        for key, nanoseconds in totals.items():
            times[key].append(nanoseconds / 1e9)
    rows = [Row(statistics.median(seconds), *key) for key, seconds in times.items()]
    return Profile(sorted(rows, key=lambda row: -row.seconds), program.report)


def _attribute(
    events: list[Any], steps: list[dict[str, str]], products: dict[str, Any]
) -> Iterator[tuple[str, dict[str, str], int]]:
    """A delegate's own events come just before that of its call."""
    inner: list[tuple[str, int]] = []
    for event in events:
        time = event.end_time - event.start_time
        if event.delegate_debug_id_str:
            inner.append((re.split(r" [(#]", event.delegate_debug_id_str)[0], time))
        if event.name not in INSTRUCTIONS:
            continue
        step = steps[event.instruction_id]
        function = step.get("function")
        if function:
            # XNNPACK merges and drops other nodes, but keeps its products in order.
            origins: list[dict[str, str]] = products[function]
            fits = len(origins) == sum(bool(PRODUCT.match(x)) for x, _ in inner)
            left = iter(origins if fits else [])
            for kind, part in inner:
                origin = next(left, {}) if PRODUCT.match(kind) else {}
                yield f"{function}: {kind}", origin, part
            time = max(0, time - sum(part for _, part in inner))
        yield function or step.get("kernel", "moves and jumps"), step, time
        inner = []
