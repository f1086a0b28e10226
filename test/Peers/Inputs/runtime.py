"""Runs our .pte files in ExecuTorch's runtime, and compares with PyTorch's arrays."""

import os
import sys
import tempfile
import traceback

import executorch.kernels.quantized  # noqa: F401  (registers q and dq)
import numpy as np
import torch
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime, Verification

portable_lib._unsafe_reset_threadpool(1)
torch.set_num_threads(1)
# Its first call imports much, which each child would do again.
torch.testing.assert_close(torch.ones(1), torch.ones(1))


def load_arrays(path):
    arrays = {}
    for name, array in np.load(path).items():
        tensor = torch.from_numpy(array.copy())
        if name.endswith("_bf16"):
            name, tensor = name.removesuffix("_bf16"), tensor.view(torch.bfloat16)
        arrays[name] = tensor
    return arrays


def load_method(path, name="forward"):
    program = Runtime.get().load_program(
        path, verification=Verification.InternalConsistency
    )
    return program.load_method(name)


def execute(method, inputs):
    """The binding aborts on strides other than those of a new tensor."""
    return method.execute(
        [
            x.new_empty(x.shape).copy_(x) if isinstance(x, torch.Tensor) else x
            for x in inputs
        ]
    )


class Desktop:
    """A file in the Python binding, with the methods of `device.Program`."""

    def __init__(self, path):
        self.method = load_method(path)

    def run(self, *inputs):
        return execute(self.method, inputs)

    def state(self, name):
        return self.method._method.get_attribute(name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        del self.method


def numbered(arrays, prefix):
    """The arrays named PREFIX0, PREFIX1 and so on, by their numbers."""
    found = {
        int(name[len(prefix) :]): array
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
    return dict(sorted(found.items()))


def assert_close(name, got, want, rtol=None, atol=0):
    """As part-run compares: `rtol` is a share of the largest finite value."""
    got = torch.as_tensor(got)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), (name, got, want)
    if want.is_floating_point():
        rtol = rtol or (1e-4 if want.element_size() > 2 else 1e-2)
        finite = want[want.isfinite()].abs()
        atol = max(atol, rtol * float(finite.max()) if finite.numel() else 0)
    torch.testing.assert_close(
        got, want, rtol=0, atol=atol, equal_nan=True, msg=lambda text: f"{name}: {text}"
    )


def check(path, arrays, load=Desktop, **limits):
    """Checks each call of an .npz, with the states and inputs that it writes."""
    for prefix in ["", "alt_"] if "alt_output_0" in arrays else [""]:
        with load(path) as program:
            check_call(program, arrays, prefix, **limits)


def check_call(program, arrays, prefix, **limits):
    results = program.run(*numbered(arrays, prefix + "input_").values())
    outputs = numbered(arrays, prefix + "output_")
    first = len(results) - max(outputs, default=-1) - 1
    for index, want in outputs.items():
        assert_close(f"{prefix}output_{index}", results[first + index], want, **limits)
    # An input may be written with what it held, so not all have an array.
    written = iter(results[:first])
    for index, want in numbered(arrays, prefix + "state_input_").items():
        assert any(matches(got, want, **limits) for got in written), index
    for name, want in arrays.items():
        state = name.removeprefix(prefix + "state_")
        if state != name and not state.startswith("input_"):
            assert_close(name, program.state(state), want, **limits)


def matches(got, want, **limits):
    try:
        assert_close("", got, want, **limits)
    except AssertionError:
        return False
    return True


def in_child(action):
    """Returns None, or what `action` printed if it failed. A kernel may abort."""
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+") as log:
        child = os.fork()
        if not child:
            os.dup2(log.fileno(), 2)
            try:
                action()
            except BaseException:
                traceback.print_exc(limit=0)
                sys.stderr.flush()
                os._exit(1)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        log.seek(0)
        return f"status {status}: {log.read()}" if status else None
