"""Writes the fuzzers' first inputs: seeds.py FOLDER [MORE.pt2 ...]

They come from the bundled models, the dialect's tests and any further archives.
"""

import io
import json
import struct
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[3] / "test"
LARGEST_SEED = 30_000
UNREAD = ("from_node", "torch_fn", "module_call_graph", "requires_grad")
CONDITIONS = (
    "not result.shape[1:-1] % 2 == [0, 0] or len(operands) in (1, 2)",
    "0 < operands[0].bytes / -2 * 1e3 <= 4 KiB and result.dtype != 'f32'",
    "operands.constant and operands[2] is None and results.rank not in [[4]]",
)


def shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: shortened(v) for k, v in value.items() if k not in UNREAD}
    return [shortened(item) for item in value] if isinstance(value, list) else value


def without_checksums(entries: dict[str, bytes]) -> bytes:
    """A checksum would turn away nearly every change."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
            archive.getinfo(name).CRC = 0
    data = bytearray(buffer.getvalue())
    for entry in archive.infolist():
        struct.pack_into("<I", data, entry.header_offset + 14, 0)
    return bytes(data)


def from_archive(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    program = config = b""
    for name, contents in entries.items():
        if name.endswith(".json"):
            short = shortened(json.loads(contents))
            entries[name] = json.dumps(short, separators=(",", ":")).encode()
            program += entries[name] * ("graph_module" in short)
            config += entries[name] * ("weights" in name)
        elif name.endswith(".pt") and contents:
            with zipfile.ZipFile(io.BytesIO(contents)) as saved:
                inner = {x: saved.read(x) for x in saved.namelist()}
            entries[name] = without_checksums(inner)
            yield from (("pickle", v) for k, v in inner.items() if k.endswith(".pkl"))
    yield "program", program + b"\0" + config
    yield "archive", without_checksums(entries)


def seeds(archives: list[Path]) -> Iterator[tuple[str, bytes]]:
    for path in [*sorted(TESTS.glob("Inputs/models/*.pt2")), *archives]:
        yield from from_archive(path)
    for path in sorted(TESTS.glob("Torch/*.mlir")):
        for case in path.read_bytes().split(b"// -----"):
            yield "text", case
    yield "oplist", b"aten.add.Tensor # sum\r\ntorch.aten.*\naten::view_copy\n"
    yield "target", (TESTS.parent / "docs/examples/npu.yaml").read_bytes()
    for condition in CONDITIONS:
        row = f"- op: [aten.conv2d, aten.cat]\n  require: {condition}\n"
        yield "target", f"name: t\nbrackets: none\nops:\n{row}".encode()
    yield "spec", b"TOSA-1.0+INT+FP+int16+u55"
    yield "spec", b"TOSA-0.80+BI+8k"


def main() -> None:
    folder, *archives = map(Path, sys.argv[1:])
    for index, (target, data) in enumerate(seeds(archives)):
        (folder / target).mkdir(parents=True, exist_ok=True)
        if len(data) <= LARGEST_SEED:
            (folder / target / f"seed-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
