# RUN: %python %s
"""What is past a limit is refused before it takes memory; what is within, read."""

import os
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from archives import ImportTest, Program, as_bytes, floats, peak_megabytes, zipped

DEEP = 100_000
# AddressSanitizer has a large footprint of its own.
MEGABYTES = 600 if "ASAN_OPTIONS" in os.environ else 300


def nested_modules(depth):
    return "module {" * depth + "}" * depth


class Limits(ImportTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "input"

    def within_memory(self, status, words):
        got, errors, peak = peak_megabytes("part-opt", self.path, "-o", os.devnull)
        self.assertEqual(got, status, errors)
        self.assertIn(words, errors)
        self.assertLess(peak, MEGABYTES)

    def refused_cheaply(self, given, words):
        self.path.write_bytes(as_bytes(given))
        self.within_memory(1, words)

    def test_deep_text(self):
        aliases = "".join(f"!t{i + 1} = tuple<!t{i}>\n" for i in range(DEEP))
        for text in [
            nested_modules(DEEP),
            "#a = " + "[" * DEEP,
            "!a = " + "tuple<" * DEEP,
            "!a = " + "() -> (" * DEEP,
            "#a = affine_map<(d) -> (" + "-" * DEEP + "d)>",
            "!t0 = i1\n" + aliases,
        ]:
            self.refused_cheaply(text, "nested more than 1000 deep")

    def test_text_at_the_limit(self):
        self.assertEqual(self.text(nested_modules(1000)).count("module"), 1000)
        self.refused(nested_modules(1001), "<stdin>:1:8008:")
        comparisons = ", ".join(["d >= 0", "d <= 9", "-d + 1 == 0"] * 1000)
        self.text(f'#a = affine_set<(d) : ({comparisons})>\n#b = "{"(" * DEEP}"')

    def test_deep_json(self):
        for text in "[" * DEEP, '{"a":' * DEEP:
            entries = Program().entries() | {"m/models/model.json": text}
            self.refused_cheaply(entries, "nested more than 512 deep")

    def test_terabyte_tensor(self):
        program = Program()
        program.returns(program.weight("w", [2**38], bytes(64)))
        self.refused_cheaply(program, "reach past the 64 bytes")

    def test_entry_that_claims_more_than_it_has(self):
        entries = {"archive_format": "pt2", "models/model.json": "{}"}
        for method, words in (zipfile.ZIP_DEFLATED, "may expand"), (0, "damaged"):
            data = bytearray(zipped(entries, method))
            struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 2**32 - 2)
            self.refused_cheaply(bytes(data), words)

    def test_every_checksum_is_verified_if_weights_are_passed_on(self):
        program = Program()
        program.returns(program.weight("large", [17 << 20], bytes(68 << 20)))
        archive = bytearray(zipped(program.entries()))
        archive[66 << 20] ^= 1
        self.path.write_bytes(archive)
        self.text(b"", self.path, "-o", "/dev/null")
        out = self.path.with_suffix(".pte")
        status, _ = self.run_tool(b"", self.path, "-o", out)
        self.assertEqual((status, out.exists()), (1, False))
        self.assertIn("'data/weights/weight_0' is damaged", self.errors)
        for flags in (
            ["--emit-bytecode", "-o", out.with_suffix(".mlirbc")],
            [f"--export-partitions=dir={out.parent}", "-o", "/dev/null"],
        ):
            status, _ = self.run_tool(b"", self.path, *flags)
            self.assertEqual(status, 1)
            self.assertIn("'data/weights/weight_0' is damaged", self.errors)
        done = subprocess.run(["part-run", self.path], capture_output=True, text=True)
        self.assertIn("'data/weights/weight_0' is damaged", done.stderr)

    def test_weights_past_4_gib_are_mapped(self):
        program = Program()
        large = program.weight("large", [5 * 2**28], b"")
        program.returns(large, program.weight("last", [2], floats([7, 9])))
        entries = program.entries()
        hole = zipfile.ZipInfo("m/data/weights/weight_0")
        del entries[hole.filename]
        hole.file_size = hole.compress_size = 5 * 2**30
        hole.CRC = 0
        with zipfile.ZipFile(self.path, "w") as archive:
            archive.writestr("m/padding", bytes(64))
            header = hole.FileHeader(zip64=True)
            hole.header_offset = 4096 - len(header)
            archive.fp.seek(hole.header_offset)
            archive.fp.write(header)
            archive.filelist.append(hole)
            archive.start_dir = archive.fp.seek(hole.file_size, os.SEEK_CUR)
            for name, contents in entries.items():
                archive.writestr(name, contents)
        self.within_memory(0, "")
        text = self.text(b"", self.path, "--mlir-elide-resource-strings-if-larger=0")
        self.assertIn("[7.000000e+00, 9.000000e+00]", text)

    def chain_of_views(self, length, reads_base):
        program = Program()
        base = view = program.op(
            "y", "neg.default", [1, 1], self=program.input("x", [1, 1])
        )
        for i in range(length):
            view = program.op(f"v{i}", "t.default", [1, 1], self=view)
            program.op(f"w{i}", "relu_.default", [1, 1], self=view)
            if reads_base:
                program.op(f"r{i}", "neg.default", [1, 1], self=base)
        return program.returns(base)

    def test_writes_down_a_long_chain_of_views_add_few_ops(self):
        text = self.text(self.chain_of_views(5000, reads_base=False))
        self.assertEqual(text.count("torch.aten.t "), 2 * 5000)

    def test_quadratic_growth_is_refused(self):
        self.refused(self.chain_of_views(1000, reads_base=True), "too many writes")


unittest.main()
