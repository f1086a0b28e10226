# RUN: %python %s
"""A file that was renamed, zipped again or saved on Windows reads the same."""

import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from archives import MODELS, ImportTest, unzipped, zipped

MODEL = MODELS / "cnn.pt2"


class Variants(ImportTest):
    def setUp(self):
        self.expected = self.run_tool(MODEL.read_bytes())
        self.assertIn("torch.aten.conv2d", self.expected[1])

    def same(self, given):
        self.assertEqual(self.run_tool(given), self.expected, self.errors)

    def test_zipped_again(self):
        entries = unzipped(MODEL)
        self.same(zipped(entries))  # stored, but not aligned
        self.same(zipped(entries, zipfile.ZIP_DEFLATED))
        self.same(dict(reversed(entries.items())))

    def test_folders(self):
        entries = {name.partition("/")[2]: x for name, x in unzipped(MODEL).items()}
        self.same(entries)
        self.same({f"a b/é\\{name}": x for name, x in entries.items()})
        litter = {"__MACOSX/m/._archive_format": "x", "m/": "", "m/models/": ""}
        self.same(litter | {f"m/{name}": x for name, x in entries.items()})

    def test_any_name(self):
        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copy(MODEL, Path(folder) / "my modèle.mlir")
            text = subprocess.check_output(["part-opt", path], text=True)
            self.assertEqual(text, self.expected[1])
            Path(path).write_text(text)
            subprocess.check_call(["part-opt", path, "-o", path])
            self.assertEqual(Path(path).read_text(), self.expected[1])

    def test_text(self):
        text = self.expected[1]
        self.same(text)
        self.same(text.replace("\n", " \t\r\n\r\n"))
        self.same("// (((é\n" * 1000 + text.rstrip())
        for encoding in "utf-8", "utf-16-le", "utf-16-be":
            self.same(("\ufeff" + text).encode(encoding))

    def test_generic_form_and_bytecode(self):
        for flag in "--mlir-print-op-generic", "--emit-bytecode":
            self.same(subprocess.check_output(["part-opt", MODEL, flag]))


unittest.main()
