"""compile(), and what it returns and raises."""

from __future__ import annotations

import contextlib
import io
import marshal
import numbers
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from ._check import check
from ._files import write_whole
from ._profile import Profile, profile
from ._progress import progress
from ._report import Report
from ._samples import save_samples

if TYPE_CHECKING:
    from torch.export import ExportedProgram

    Model: TypeAlias = (
        ExportedProgram | str | os.PathLike[str] | bytes | bytearray | memoryview
    )
    Samples: TypeAlias = str | os.PathLike[str] | Iterable[object]

EMPTY_MODULE = "<methods>", b"module {} loc(unknown)"


class CompileError(RuntimeError):
    """`diagnostics` has each message, and `report` is set if partitioning ended."""

    def __init__(self, diagnostics: Sequence[str], report: Report | None = None):
        super().__init__(diagnostics, report)
        self.diagnostics, self.report = list(diagnostics), report

    def __str__(self) -> str:
        return "\n".join(self.diagnostics)


class CompileWarning(UserWarning):
    """A diagnostic that did not stop the work."""


@dataclass(frozen=True, repr=False)
class Program:
    """An ExecuTorch program. `buffer` is the contents of its .pte file."""

    buffer: bytes
    report: Report
    _model: object = field(default=None, compare=False)

    def check(
        self,
        inputs: Any,
        *,
        method: str = "forward",
        model: Any = None,
        min_sqnr: float | None = None,
    ) -> list[float]:
        """Runs a method in ExecuTorch's runtime, and returns each output's SQNR in dB.

        Raises AssertionError if an output is below `min_sqnr`. `model` is what to
        compare with, by default the one that was compiled.
        """
        return check(
            self, inputs, method, self._model if model is None else model, min_sqnr
        )

    def profile(
        self, inputs: Any, *, method: str = "forward", runs: int = 5
    ) -> Profile:
        """Times each step of a method in ExecuTorch's runtime."""
        return profile(self, inputs, method, runs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the .pte file, whole or not at all."""
        write_whole(path, self.buffer)

    def __bytes__(self) -> bytes:
        return self.buffer

    def __repr__(self) -> str:
        return f"<part_opt.Program of {len(self.buffer):,} bytes>"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def compile(
    model: Model | Mapping[str, Model],
    target: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = "xnnpack",
    *,
    constants: Mapping[str, float | Sequence[float]] | None = None,
    calibration: Samples | Mapping[str, Samples] | None = None,
    quantize: str | None = None,
    min_sqnr: float | None = None,
    rounding: str | None = None,
    group_size: int | None = None,
    modules_to_keep_float: Sequence[str] = (),
) -> Program:
    """Partitions a model, compiles the partitions and plans the memory.

    Args:
        model: What torch.export.export returns, or a .pt2 or MLIR file, by its
            path or as its bytes. A dict of these gives a method for each.
        target: "xnnpack", an Ethos-U such as "ethos-u55-128", "vgf", a backend's
            name, or a target file. Each of several gets what those before it
            left, and [] leaves all to the CPU's kernels. An item may also be a
            pass as part-opt takes it, such as "--xnnpack-partition=require-full".
        constants: Methods that return a number, a bool or a list of them.
        calibration: Sample inputs to quantize with, for the first target. They
            are an .npz or a folder of them, or any iterable of inputs, such as
            a DataLoader. A dict gives an iterable for each method.
        quantize, min_sqnr, rounding, group_size, modules_to_keep_float: The
            options of that partition pass which have these names.

    Raises:
        CompileError: with the diagnostics that part-opt would print.
    """
    started = time.monotonic()
    is_list = isinstance(target, Sequence) and not isinstance(target, str | bytes)
    steps = [
        _step(item)
        for item in (cast(Sequence[object], target) if is_list else [target])
    ]
    with progress("saving the program", started):
        name, job = _job(model, constants or {})
    with tempfile.TemporaryDirectory(prefix="part-") as scratch:
        if calibration is not None and not isinstance(calibration, str | os.PathLike):
            with progress("saving the samples", started):
                save_samples(calibration, model, Path(scratch, "samples"))
            calibration = Path(scratch, "samples")
        modules = modules_to_keep_float
        options = {
            "calibration": calibration and os.fsdecode(calibration),
            "quantize": quantize,
            "min-sqnr": min_sqnr,
            "rounding": rounding,
            "group-size": group_size,
            "modules-to-keep-float": [modules] if isinstance(modules, str) else modules,
        }
        with progress("compiling", started), _unchanged(model):
            done = _run_worker(_with_options(steps, options), job, scratch)
    printed = done.stderr.decode(errors="replace")
    if done.returncode:
        status = done.returncode
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        line = f"{name}: error: the compiler stopped ({how})"
        raise CompileError([f"{line}\n{printed}".strip()])
    if printed:
        print(printed, end="", file=sys.stderr)
    outcome = io.BytesIO(done.stdout)
    lines, views, has_program = marshal.load(outcome)
    diagnostics = [line.decode().rstrip("\n") for line in lines]
    report = Report(*map(bytes.decode, views)) if views and all(views) else None
    if not has_program or report is None:
        raise CompileError(diagnostics, report)
    for diagnostic in diagnostics:
        warnings.warn(diagnostic, CompileWarning, stacklevel=2)
    return Program(outcome.read(), report, model)


@contextlib.contextmanager
def _unchanged(model: object) -> Iterator[None]:
    """Raises if a model's file is written meanwhile, as its weights are mapped."""
    models = model.values() if isinstance(model, Mapping) else [model]
    paths = [
        x for x in models if isinstance(x, str | os.PathLike) and os.path.isfile(x)
    ]
    before = list(map(os.stat, paths))
    yield
    for path, old in zip(paths, before, strict=True):
        new = os.stat(path) if os.path.exists(path) else old
        if os.path.samestat(old, new) and old.st_mtime_ns != new.st_mtime_ns:
            line = f"{os.fsdecode(path)}: error: it changed while it was being read"
            raise CompileError([line])


def _step(target: object) -> str:
    if isinstance(target, os.PathLike):
        return os.path.join(".", os.fsdecode(target))  # a slash makes it a file
    if not isinstance(target, str):
        raise TypeError(f"a target is a str or a path, not {type(target).__name__}")
    return target


def _with_options(steps: list[str], options: Mapping[str, object]) -> list[str]:
    """Gives the options that are set to the first step that partitions."""
    words = []
    for name, value in options.items():
        items = value if isinstance(value, list | tuple) else [value]
        # MLIR's options have no escapes.
        quoted = [f"'{x}'" if '"' in str(x) else f'"{x}"' for x in items]
        if value is not None and items:
            words.append(f"{name}={','.join(quoted)}")
    if not words:
        return steps
    for index, step in enumerate(steps, 1):
        if not step.startswith("--") or step.split("=")[0].endswith("-partition"):
            return [*steps[:index], f"+ {' '.join(words)}", *steps[index:]]
    raise ValueError("a model is quantized for a target, and none is given")


def _source(model: object) -> tuple[str, bytes | None]:
    """Returns a name for messages, and the bytes unless that name is a path."""
    if isinstance(model, str | os.PathLike):
        path = os.fsdecode(model)
        return "./-" if path == "-" else path, None
    if isinstance(model, bytes | bytearray | memoryview):
        return "<bytes>", bytes(model)
    # Whoever has an ExportedProgram has imported this.
    export = sys.modules.get("torch.export")
    if not export or not isinstance(model, export.ExportedProgram):
        raise TypeError(
            "the model must be an ExportedProgram, a path or bytes, not "
            f"{type(model).__name__}; torch.export.export(module, inputs) makes one"
        )
    archive = io.BytesIO()
    export.save(model, archive)
    return "<ExportedProgram>", archive.getvalue()


def _constant(value: object) -> str:
    """Spells a value as --constant-method takes it."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy, PyTorch
    items = value if isinstance(value, list | tuple) else [value]
    for item in items:
        if not isinstance(item, numbers.Real):
            raise TypeError(
                "a constant is a number, a bool or a list of them, and not "
                f"{type(item).__name__}"
            )
    return f"[{', '.join(map(str, items))}]"


def _job(model: object, constants: Mapping[str, object]) -> tuple[str, bytes]:
    """Returns a name for messages, and the worker's input."""
    methods = dict(model) if isinstance(model, Mapping) else {}
    for name in *methods, *constants:
        if not isinstance(name, str):
            raise TypeError(f"a method's name is a str, not {type(name).__name__}")
    sources = [EMPTY_MODULE if isinstance(model, Mapping) else _source(model)]
    for name, given in methods.items():
        path, data = _source(given)
        sources.append((path if data is None else f"<{name}>", data))
    first, *others = [
        (os.fsencode(path), None if data is None else len(data))
        for path, data in sources
    ]
    header = (
        first,
        list(zip(map(str.encode, methods), others, strict=True)),
        [(name.encode(), _constant(x).encode()) for name, x in constants.items()],
    )
    contents = [data for _, data in sources if data]
    return sources[0][0], b"".join([marshal.dumps(header), *contents])


def _run_worker(
    arguments: list[str], data: bytes, scratch: str
) -> subprocess.CompletedProcess[bytes]:
    worker = Path(__file__).with_name("_worker.py")
    # However this process ends, the worker sees the end of this pipe.
    watched, held = os.pipe()
    command = [sys.executable, "-I", "-S", str(worker), str(watched), *arguments]
    # pip puts Vela in one of the last two, which a notebook's PATH may lack.
    folders = [
        os.environ.get("PATH", os.defpath),
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", "posix_user"),
    ]
    with (
        open(watched, "rb"),
        open(held, "wb"),
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PATH": os.pathsep.join(folders), "TMPDIR": scratch},
            start_new_session=True,
            pass_fds=[watched],
        ) as process,
    ):
        try:
            output, errors = process.communicate(data)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with the compilers it ran
            process.wait()
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
