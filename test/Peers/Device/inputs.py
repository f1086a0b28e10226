# RUN: rm -rf %t && %python %s %t
"""A program takes the tensor that its model was exported with."""

import runtime
import torch
from device import HOST
from device_checks import FOLDER, XNNPACK, compare, device_of, error, run_checks, write
from eager import Model
from executorch.exir._serialize._program import deserialize_pte_binary
from part import opt, report
from random_programs import fq
from torch import nn, randn
from torch.export import Dim


def frame(*sizes, dtype=torch.float32):
    """An image or a volume as a camera gives it, seen with its channels second."""
    return (randn(sizes) * 9).to(dtype).movedim(-1, 1)


def orders_of(path):
    plan = deserialize_pte_binary(path.read_bytes()).program.execution_plan[0]
    return [plan.values[i].val.dim_order for i in plan.inputs]


def check_a_camera_frame():
    model, x = nn.Conv2d(3, 4, 3), frame(2, 9, 7, 3)
    for flags in [], [XNNPACK]:
        path = write(model, (x,), *flags)
        assert orders_of(path) == [[0, 2, 3, 1]]
        compare(model, path, (x,), cpus=[HOST, "cortex-a76"])
        assert error(runtime.load_method(path).execute([x])[0], model(x)) < 1e-5
    # XNNPACK reads it as it lies, also by way of a saved module.
    opt(FOLDER / "model.pt2", "-o", FOLDER / "model.mlir")
    found = report(FOLDER / "model.mlir", XNNPACK, "--compile-partitions")
    [method] = found["program"]["methods"]
    assert (method["kernel_calls"], method["channels_last_inputs"]) == (0, [0])


def check_every_kind_of_reader():
    def function(self, x, plain, written, pixels):
        written.mul_(2)
        strided = x.as_strided((4, 3), (3, 1))
        branch = torch.cond(plain.sum() > 0, lambda x: x + 1, lambda x: x * 2, [x])
        sums = self.layer(x), x + plain, fq(x, 0.25), pixels.float().mean((2, 3))
        return x, x.flatten(), x.cumsum(1), strided, branch, written + x, sums

    model = Model(function, layer=nn.Conv2d(3, 4, 1))
    x = frame(2, 5, 4, 3), randn(2, 3, 5, 4), frame(2, 5, 4, 3)
    x += (frame(1, 6, 6, 3).abs().to(torch.uint8),)
    for flags in [], [XNNPACK]:
        compare(model, write(model, x, *flags), x)


def check_dynamic_sizes_and_volumes():
    model = Model(
        lambda self, x: (self.layer(x), x.cumsum(2)), layer=nn.Conv2d(3, 4, 3)
    )
    shapes = {"inputs": ({2: Dim("h", min=4, max=12), 3: Dim("w", min=4, max=9)},)}
    volumes, volume = nn.Conv3d(3, 2, 2), frame(1, 4, 5, 6, 3)
    for flags in [], [XNNPACK]:
        path = write(model, (frame(1, 6, 5, 3),), *flags, dynamic_shapes=shapes)
        for sizes in (6, 5), (12, 9), (4, 7):
            compare(model, path, (frame(1, *sizes, 3),))
        for other in volumes, nn.ReLU():
            compare(other, write(other, (volume,), *flags), (volume,))


def check_the_pass_for_channels_last():
    """It makes the sizes those of the same bytes."""
    model, x = nn.Conv2d(3, 4, 3), frame(1, 9, 7, 3)
    path = write(model, (x,), "--channels-last-io=inputs", XNNPACK)
    assert orders_of(path) == [[0, 1, 2, 3]]
    with device_of(HOST).load(path) as program:
        assert error(program.run(x.movedim(1, -1))[0], model(x)) < 1e-5


def check_other_strides():
    for x in randn(3, 4).T, frame(1, 4, 4, 4)[:, :3]:
        path = write(nn.ReLU(), (x,))
        done = opt(FOLDER / "model.pt2", "-o", path, check=False)
        assert "warning" in done.stderr and "call contiguous()" in done.stderr
        compare(nn.ReLU(), path, (x.contiguous(),))
    # With one channel, the two orders are the same bytes.
    assert orders_of(write(nn.ReLU(), (frame(2, 4, 4, 1),))) == [[0, 1, 2, 3]]


if __name__ == "__main__":
    run_checks(globals())
