"""Writes and reads .npz files without NumPy, and runs part-run on them."""

import ast
import struct
import subprocess
import zipfile
from pathlib import Path
from typing import NamedTuple

CODES = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "i8": "q"}
CODES |= {"f2": "e", "f4": "f", "f8": "d"}


class Array(NamedTuple):
    dtype: str  # as NumPy spells it, less the byte order
    shape: tuple
    items: list


def vector(dtype, *items):
    return Array(dtype, (len(items),), list(items))


def npy(array, order="<", is_fortran=False):
    header = {"descr": order + array.dtype, "fortran_order": is_fortran}
    text = repr(header | {"shape": array.shape}).encode()
    data = struct.pack(f"{order}{len(array.items)}{CODES[array.dtype]}", *array.items)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + data


def save(path, arrays, compression=zipfile.ZIP_STORED):
    """An array may also be the bytes of its member."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, array in arrays.items():
            archive.writestr(
                name + ".npy", npy(array) if isinstance(array, Array) else array
            )
    return path


def load(path):
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            data = archive.read(name)
            start = 10 + struct.unpack_from("<H", data, 8)[0]
            header = ast.literal_eval(data[10:start].decode())
            dtype = header["descr"][1:]
            items = [x for (x,) in struct.iter_unpack("<" + CODES[dtype], data[start:])]
            arrays[name.removesuffix(".npy")] = Array(dtype, header["shape"], items)
    return arrays


class Runner:
    """Runs modules, given as text or as paths, in a scratch folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def start(self, module, inputs, *flags):
        """`inputs` is a list of arrays, a dictionary of them, or a path."""
        if isinstance(inputs, list):
            inputs = {f"input_{i}": array for i, array in enumerate(inputs)}
        if isinstance(inputs, dict):
            inputs = save(self.folder / "in.npz", inputs)
        text = module if isinstance(module, str) else ""
        return subprocess.run(
            ["part-run", "-" if text else module, f"--input={inputs}", *flags],
            input=text,
            capture_output=True,
            text=True,
            check=False,
        )

    def outputs(self, module, inputs, *flags):
        done = self.start(module, inputs, f"--output={self.folder}/out.npz", *flags)
        assert done.returncode == 0, done.stderr
        return load(self.folder / "out.npz")

    def refuses(self, message, module, inputs, *flags):
        done = self.start(module, inputs, *flags)
        assert done.returncode == 1 and message in done.stderr, (message, done)
        assert done.stderr.count("error:") == 1, done.stderr
