"""Calls the C API, in a process of its own: _worker.py PIPE STEP...

So the caller survives whatever MLIR does with a damaged input, can interrupt the
work, and never has our libraries beside those of its other packages. The job comes
on standard input, and the outcome leaves on standard output. PIPE is a file
descriptor that ends when the caller does.
"""

import ctypes
import marshal
import os
import signal
import sys
import threading
from ctypes import c_bool, c_int8, c_size_t, c_ssize_t, c_void_p


class StringRef(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t)]


# MLIR's handles and results are structs of one field, and are passed as that.
Handle, Success = c_void_p, c_int8
Writer = ctypes.CFUNCTYPE(None, StringRef, c_void_p)
Handler = ctypes.CFUNCTYPE(Success, Handle, c_void_p)
# A model is its name, and its size unless the name is a path. A job has the first
# model, the methods with their models, and the constant methods with their values.
Model = tuple[bytes, int | None]
Job = tuple[Model, list[tuple[bytes, Model]], list[tuple[bytes, bytes]]]
SIGNATURES = {
    "mlirContextCreateWithThreading": (Handle, [c_bool]),
    "mlirContextAttachDiagnosticHandler": (
        ctypes.c_uint64,
        [Handle, Handler, c_void_p, c_void_p],
    ),
    "partDiagnosticPrint": (None, [Handle, StringRef, Writer, c_void_p]),
    "partModuleAddConstantMethod": (Success, [Handle, StringRef, StringRef]),
    "partModuleAddOwnedMethod": (Success, [Handle, StringRef, Handle]),
    "partModuleCreateFromBytes": (Handle, [Handle, StringRef, StringRef]),
    "partModuleCreateWithSignature": (Handle, [Handle, StringRef]),
    "partModulePrintReport": (Success, [Handle, StringRef, Writer, c_void_p]),
    "partModuleRunPipeline": (Success, [Handle, c_ssize_t, c_void_p]),
    "partModuleWriteProgram": (Success, [Handle, Writer, c_void_p]),
}


def load() -> ctypes.CDLL:
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libPart.so"))
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def ref(data: bytes) -> StringRef:
    """Borrows `data`, which the caller keeps alive."""
    return StringRef(ctypes.cast(ctypes.c_char_p(data), c_void_p), len(data))


def collect(name: str, api: ctypes.CDLL, *arguments: object) -> bytes | None:
    """Returns what a function gives its callback, or None if it fails."""
    pieces: list[bytes] = []

    def write(piece: StringRef, _: object) -> None:
        if piece.length:  # ctypes.string_at stops at 2 GiB
            pieces.append((ctypes.c_char * piece.length).from_address(piece.data).raw)

    failed = getattr(api, name)(*arguments, Writer(write), None) == 0
    return None if failed else b"".join(pieces)


def read_model(api: ctypes.CDLL, context: int, name: bytes, size: int | None) -> int:
    """Reads the file `name`, or else the next `size` bytes of standard input."""
    if size is None:
        return int(api.partModuleCreateWithSignature(context, ref(name)) or 0)
    data = sys.stdin.buffer.read(size)
    return int(api.partModuleCreateFromBytes(context, ref(data), ref(name)) or 0)


def read_module(api: ctypes.CDLL, context: int, job: Job) -> int:
    """The first model, with the others as its methods. Zero after an error."""
    first, methods, constants = job
    module = read_model(api, context, *first)
    for name, model in methods:
        source = module and read_model(api, context, *model)
        if not source or not api.partModuleAddOwnedMethod(module, ref(name), source):
            return 0
    for name, value in constants:
        if not module or not api.partModuleAddConstantMethod(
            module, ref(name), ref(value)
        ):
            return 0
    return module


def run(
    job: Job, steps: list[bytes]
) -> tuple[list[bytes | None], list[bytes | None], bytes | None]:
    """Returns the diagnostics, the views of the report and the program."""
    api = load()
    name = job[0][0]
    diagnostics: list[bytes | None] = []

    def keep(diagnostic: int, _: object) -> bool:
        diagnostics.append(collect("partDiagnosticPrint", api, diagnostic, ref(name)))
        return True

    context, handler = api.mlirContextCreateWithThreading(False), Handler(keep)
    api.mlirContextAttachDiagnosticHandler(context, handler, None, None)
    module = read_module(api, context, job)
    pipeline = (StringRef * len(steps))(*map(ref, steps))
    if not module or not api.partModuleRunPipeline(module, len(steps), pipeline):
        return diagnostics, [], None
    program = collect("partModuleWriteProgram", api, module)
    views = [
        collect("partModulePrintReport", api, module, ref(view))
        for view in (b"text", b"json", b"html")
    ]
    return diagnostics, views, program


def end_with_caller(pipe: int) -> None:
    """Removes the caller's scratch folder, and stops this process and its compilers."""
    os.read(pipe, 1)
    import shutil  # too slow to import for every job

    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    # ctypes would drop an exception in a callback, and with it a piece of the file.
    sys.unraisablehook = lambda _: os.abort()
    # If the caller ignores it, no compiler would have an exit status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    threading.Thread(
        target=end_with_caller, args=[int(sys.argv[1])], daemon=True
    ).start()
    with open(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # for what a pass prints
        diagnostics, views, program = run(
            marshal.load(sys.stdin.buffer), list(map(os.fsencode, sys.argv[2:]))
        )
        # marshal holds nothing over 2 GiB, so the program follows it.
        marshal.dump((diagnostics, views, program is not None), output)
        output.write(program or b"")
