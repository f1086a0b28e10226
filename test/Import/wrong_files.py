# RUN: %python %s
"""A wrong file is named for what it is, with the way to make a right one."""

import gzip
import pickle
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from archives import MODELS, ImportTest, Program

MODEL = (MODELS / "cnn.pt2").read_bytes()
SAVE = "torch.export.save"


class WrongFiles(ImportTest):
    def test_other_formats(self):
        for given, words in [
            (b"", "empty"),
            ({"m/data.pkl": "", "m/data/0": ""}, "torch.save checkpoint"),
            (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "torch.save checkpoint"),
            ({"m/data.pkl": "", "m/constants.pkl": ""}, "TorchScript"),
            ({"m/archive_format": "pt2", "m/data/aotinductor/m/a.so": ""}, "AOTInductor"),
            (b"\x1c\0\0\0ET12" + bytes(20), ".pte"),
            (b"\x08\x0a\x12\x07pytorch", "ONNX"),
            (struct.pack("<Q", 8) + b'{"w":{}}', "safetensors"),
            (pickle.dumps([1]), "pickle"),
            ((MODELS / "cnn.npz").read_bytes(), ".npz"),
            ('{"graph_module": {}}', "JSON"),
            ("<!DOCTYPE html>", "web page"),
            ({"notes.txt": ""}, "no exported program"),
            ({}, "no exported program"),
            (bytes(100), "unknown kind"),
        ]:  # fmt: skip
            with self.subTest(words):
                self.refused(given, words, SAVE)
        self.refused(b"\x1c\0\0\0TFL3" + bytes(20), "TFLite", "tosa-converter")

    def test_wrapped(self):
        self.refused(gzip.compress(MODEL), "gzip", "unpack")
        self.refused({"cnn.pt2": MODEL}, "holds a .pt2", "unpack")
        self.refused("version https://git-lfs.github.com/spec/v1\n", "git lfs pull")

    def test_truncated(self):
        for length in 2, 4, 100, len(MODEL) // 2, len(MODEL) - 1:
            self.refused(MODEL[:length], "truncated")

    def test_damaged(self):
        self.refused(
            MODEL.replace(b"relu_", b"tanh_"), "'models/model.json' is damaged"
        )
        for text in "", '{"graph_module": ', "{} {}", "[" + "1" * 500 + "]":
            entries = Program().entries() | {"m/models/model.json": text}
            self.refused(entries, "cannot read 'models/model.json'")

    def test_versions(self):
        program = Program()
        program.json["schema_version"] = {"major": 8, "minor": 999, "extra": 1}
        self.assertIn("@main", self.text(program))
        self.refused(
            program.entries() | {"m/archive_version": "1"}, "version is 1", SAVE
        )
        self.refused(program.entries() | {"m/byteorder": "big"}, "little-endian")
        for major, words in (9, "newer"), (5, "too old"):
            program.json["schema_version"]["major"] = major
            self.refused(program, f"schema version {major}", words, SAVE)

    def test_failure_leaves_the_output_alone(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.pt2"
            path.write_bytes(MODEL[:100])
            old = Path(folder) / "old.mlir"
            old.write_text("old")
            for source, words in (path, "truncated"), (f"{path}x", "No such file"):
                command = ["part-opt", source, "-o", old]
                done = subprocess.run(command, capture_output=True, text=True)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"{source}: error: ", done.stderr)
                self.assertIn(words, done.stderr)
            self.assertEqual(sorted(Path(folder).iterdir()), [path, old])
            self.assertEqual(old.read_text(), "old")


unittest.main()
