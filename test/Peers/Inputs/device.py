"""Runs .pte files with a phone's settings, here or on an emulated Arm CPU.

ExecuTorch's Python binding has one loader and no weight cache, so this drives
device_runner.cpp. tools/scripts/install-peers builds that beside this Python.
"""

import io
import itertools
import os
import struct
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

import torch

HOST = "host"
# The first has neither f16 arithmetic nor dot products, and the second has both. The
# third adds SVE and the matrix instructions, and the last SME and SME2. The wheel has
# KleidiAI's kernels, which XNNPACK takes where the CPU allows.
ARM_CPUS = ["cortex-a53", "cortex-a76", "max,sme=off", "max"]
LOADERS = ["file", "mapped", "buffer", "guarded"]
RUNNERS = Path(f"{sys.prefix}-device")
# Debian's gives wrong sums in SME's integer products.
SME_QEMU = Path(f"{sys.prefix}-qemu/bin/qemu-execve-aarch64")

NONE, TENSOR, DOUBLE, INT, BOOL = 0, 1, 3, 4, 5
DTYPES = {
    code: getattr(torch, name)
    for code, name in enumerate(
        [
            "uint8",
            "int8",
            "int16",
            "int32",
            "int64",
            "float16",
            "float32",
            "float64",
            "complex32",
            "complex64",
            "complex128",
            "bool",
            "qint8",
            "quint8",
            "qint32",
            "bfloat16",
        ]
    )
}
CODES = {dtype: code for code, dtype in DTYPES.items()}


@dataclass(frozen=True)
class Settings:
    """The defaults are the strictest of what Android's and Apple's builds do."""

    loader: str = "guarded"
    guards_arenas: bool = True  # otherwise `Module` allocates them
    shares_arenas: bool = False
    weight_cache: bool = True
    workspace: int = 2  # shared by nothing, by a program's delegates, or by all
    cache_file: str = ""


PHONE = Settings()
# Each loader with and without the cache. The rest take turns.
ALL_SETTINGS = [
    Settings(loader, i % 3 > 0, i % 4 == 1, cache, i % 3)
    for i, (cache, loader) in enumerate(itertools.product([True, False], LOADERS))
]


class DeviceError(AssertionError):
    pass


def encode(value):
    if isinstance(value, str | Path):
        value = os.fsencode(value)
    if isinstance(value, bytes):
        return encode(len(value)) + value
    if isinstance(value, list):
        return encode(len(value)) + b"".join(map(encode, value))
    return struct.pack("<d" if isinstance(value, float) else "<q", value)


def encode_input(x):
    """A tensor that is channels-last is passed as it lies, and any other contiguous."""
    if not isinstance(x, torch.Tensor):
        tag = {type(None): NONE, bool: BOOL, int: INT, float: DOUBLE}[type(x)]
        return encode(tag) + encode(0 if x is None else x)
    order = list(range(x.dim()))
    if x.dim() in (4, 5) and not x.is_contiguous() and x.movedim(1, -1).is_contiguous():
        order.append(order.pop(1))
    flat = x.new_empty(x.numel()).copy_(x.detach().permute(order).reshape(-1))
    data = flat.view(torch.uint8).numpy().tobytes()
    return b"".join(map(encode, [TENSOR, CODES[x.dtype], list(x.shape), order, data]))


class Device:
    """One process. After a failure, the next command starts another."""

    def __init__(self, cpu=HOST, threads=1):
        self.command = [RUNNERS / "host", str(threads)]
        if cpu != HOST:
            qemu = SME_QEMU if cpu == "max" else "qemu-aarch64"
            emulator = [qemu, "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu]
            self.command = [*emulator, RUNNERS / "aarch64", str(threads)]
        self.name = f"{cpu} with {threads} thread{'s' * (threads > 1)}"
        self.process, self.handles = None, itertools.count()

    def __str__(self):
        return self.name

    def load(self, path, settings=PHONE):
        handle = next(self.handles)
        self.ask(b"l", handle, b"".join(map(encode, [path, *astuple(settings)])))
        return Program(self, handle)

    def stop(self):
        self.process.stdin.close()
        assert self.process.wait() == 0
        self.process = None

    def ask(self, command, handle, data=b"", read=lambda: None):
        if not self.process:
            self.log = tempfile.TemporaryFile()  # noqa: SIM115
            pipe = subprocess.PIPE
            # The runner spoils new and freed memory, which this cache would skip.
            env = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
            self.process = subprocess.Popen(
                self.command, stdin=pipe, stdout=pipe, stderr=self.log, env=env
            )
        try:
            self.process.stdin.write(command + encode(handle) + data)
            self.process.stdin.flush()
            answer = read()
            assert self.read_int() == ord(command)
            return answer
        except (BrokenPipeError, struct.error):
            status, self.process = self.process.wait(), None
            self.log.seek(0)
            lines = io.TextIOWrapper(self.log, errors="replace").read().splitlines()
            said = [line for line in lines if not line.startswith("I ")]
            raise DeviceError(f"status {status}: {' '.join(said[-4:])}") from None

    def read_int(self, form="<q"):
        return struct.unpack(form, self.process.stdout.read(8))[0]

    def read_list(self, read_item):
        return [read_item() for _ in range(self.read_int())]

    def read_value(self):
        tag = self.read_int()
        if tag != TENSOR:
            number = self.read_int("<d" if tag == DOUBLE else "<q")
            return {NONE: None, BOOL: bool(number)}.get(tag, number)
        dtype = DTYPES[self.read_int()]
        sizes, order = self.read_list(self.read_int), self.read_list(self.read_int)
        assert order == sorted(order), "every output is contiguous"
        data = bytearray(self.process.stdout.read(self.read_int()))
        flat = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0)
        return flat.to(dtype).reshape(sizes)


@dataclass
class Program:
    device: Device
    handle: int
    seconds: float = 0  # that the calling thread spent in the last call

    def run(self, *inputs, method="forward"):
        def read():
            self.seconds = self.device.read_int() / 1e9
            return self.device.read_list(self.device.read_value)

        data = encode(method) + encode(len(inputs))
        data += b"".join(map(encode_input, inputs))
        return self.device.ask(b"c", self.handle, data, read)

    def load_method(self, method="forward"):
        self.device.ask(b"m", self.handle, encode(method))

    def state(self, name, method="forward"):
        data = encode(method) + encode(name)
        return self.device.ask(b"s", self.handle, data, self.device.read_value)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.device.process:
            self.device.ask(b"u", self.handle)
