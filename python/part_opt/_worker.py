"""Calls the C API, in a process of its own: _worker.py path|bytes NAME STEP...

So the caller survives whatever MLIR does with a damaged input, can interrupt the
work, and never has our libraries beside those of its other packages. Bytes come
on standard input, and the outcome leaves on standard output.
"""

import ctypes
import marshal
import os
import sys
from ctypes import c_bool, c_int8, c_size_t, c_ssize_t, c_void_p


class StringRef(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t)]


# MLIR's handles and results are structs of one field, and are passed as that.
Handle, Success = c_void_p, c_int8
Writer = ctypes.CFUNCTYPE(None, StringRef, c_void_p)
Handler = ctypes.CFUNCTYPE(Success, Handle, c_void_p)
SIGNATURES = {
    "mlirContextCreateWithThreading": (Handle, [c_bool]),
    "mlirContextAttachDiagnosticHandler": (
        ctypes.c_uint64,
        [Handle, Handler, c_void_p, c_void_p],
    ),
    "partDiagnosticPrint": (None, [Handle, StringRef, Writer, c_void_p]),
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


def run(
    source: bytes, name: bytes, *steps: bytes
) -> tuple[list[bytes | None], list[bytes | None], bytes | None]:
    """Returns the diagnostics, the views of the report and the program."""
    api = load()
    diagnostics: list[bytes | None] = []

    def keep(diagnostic: int, _: object) -> bool:
        diagnostics.append(collect("partDiagnosticPrint", api, diagnostic, ref(name)))
        return True

    context, handler = api.mlirContextCreateWithThreading(False), Handler(keep)
    api.mlirContextAttachDiagnosticHandler(context, handler, None, None)
    if source == b"path":
        module = api.partModuleCreateWithSignature(context, ref(name))
    else:
        data = sys.stdin.buffer.read()
        module = api.partModuleCreateFromBytes(context, ref(data), ref(name))
        del data
    pipeline = (StringRef * len(steps))(*map(ref, steps))
    if not module or not api.partModuleRunPipeline(module, len(steps), pipeline):
        return diagnostics, [], None
    program = collect("partModuleWriteProgram", api, module)
    views = [
        collect("partModulePrintReport", api, module, ref(view))
        for view in (b"text", b"json", b"html")
    ]
    return diagnostics, views, program


if __name__ == "__main__":
    # ctypes would drop an exception in a callback, and with it a piece of the file.
    sys.unraisablehook = lambda _: os.abort()
    with open(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # for what a pass prints
        diagnostics, views, program = run(*map(os.fsencode, sys.argv[1:]))
        # marshal holds nothing over 2 GiB, so the program follows it.
        marshal.dump((diagnostics, views, program is not None), output)
        output.write(program or b"")
