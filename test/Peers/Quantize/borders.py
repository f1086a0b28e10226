# RUN: %python %s %t
"""Integer and unplanned borders, dynamic sizes, methods and Python's samples."""

import sys
import warnings
from pathlib import Path

import numpy as np
import part_opt
import torch
from executorch.runtime import Runtime
from quantized_check import DEVICE, quantize, save_samples, sqnr
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
torch.set_grad_enabled(False)
work = Path(sys.argv[1])
work.mkdir(parents=True, exist_ok=True)
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Conv2d(8, 4, 3)).eval()
images = [torch.randn(1, 3, 12, 12) for _ in range(33)]
program = torch.export.export(model, (images[0],))
torch.export.save(program, work / "model.pt2")
samples = save_samples(work / "samples.npz", [(x,) for x in images[1:]])

# The constant methods are all that a caller needs.
report, _ = quantize(work / "model.pt2", samples, "xnnpack", "", "--integer-io")
with DEVICE.load(work / "m.pte") as loaded:
    scale, zero, out_scale, out_zero = (
        loaded.run(method=f"{port}0_{key}")[0]
        for port in ("input", "output")
        for key in ("scale", "zp")
    )
    steps = ((images[0] / scale).round() + zero).clamp(-128, 127).to(torch.int8)
    [result] = loaded.run(steps)
assert result.dtype == torch.int8 and not report["program"]["kernels"]
assert sqnr([(result.float() - out_zero) * out_scale], [model(images[0])]) > 25
assert [x["scale"] for x in report["integer_io"]] == [scale, out_scale]


class Aliases(nn.Module):
    def forward(self, x, y):
        z = y.sin()
        return x, x.view(-1) + 1, z, z.view(-1), z, y.cos()


# The runtime reads and writes the caller's memory, also where views share it.
inputs = torch.randn(2, 3), torch.randn(4, 2)
exported = torch.export.export(Aliases(), inputs)
for target in [], ["xnnpack"]:
    for sides in "inputs", "outputs", "inputs,outputs":
        built = part_opt.compile(
            exported, [*target, f"--export-program=unplanned={sides}"]
        )
        loaded = Runtime.get().load_program(built.buffer)
        method = loaded.load_method("forward")
        meta = method.metadata
        assert meta.input_tensor_meta(0).is_memory_planned() == (sides == "outputs")
        assert meta.output_tensor_meta(5).is_memory_planned() == (sides == "inputs")
        torch.testing.assert_close(method.execute(inputs), Aliases()(*inputs))


def run(built, *inputs, method="forward"):
    built.save(work / "m.pte")
    with DEVICE.load(work / "m.pte") as loaded:
        return loaded.run(*inputs, method=method)


# A DataLoader with labels, a list, a generator and a path all give one file.
labelled = [(x[0], 7) for x in images[1:]]
forms = [
    torch.utils.data.DataLoader(labelled),
    images[1:],
    ({"input": x.double()} for x in images[1:]),
    samples,
]
files = {part_opt.compile(program, calibration=form).buffer for form in forms}
assert len(files) == 1 and len(files.pop()) < len(part_opt.compile(program).buffer)
kept = part_opt.compile(program, calibration=samples, modules_to_keep_float=["2"])
layers = kept.report["accuracy"]["layers"]
assert [x["precision"] for x in layers if "conv" in x["op"]] == ["int8", "float"]

# Sizes may differ from one sample to the next.
head = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 32)).eval()
rows = [torch.randn(1, length, 32) for length in range(2, 34)]
length = ({1: torch.export.Dim("length", max=64)},)
sized = torch.export.export(head, (rows[3],), dynamic_shapes=length)
for scheme, floor in ("int8", 25), ("dynamic", 35), ("int4", 15):
    built = part_opt.compile(sized, calibration=rows, quantize=scheme)
    x = torch.randn(1, 50, 32)
    assert sqnr(run(built, x), [head(x)]) > floor and len(built.report["host"]) < 3

# Methods that share a weight store it once.
methods = {"long": sized, "short": torch.export.export(head, (rows[0],))}
given = {"long": rows, "short": [torch.randn(1, 2, 32) for _ in range(40)]}
both = part_opt.compile(methods, calibration=given, quantize="int8")
assert [x["function"] for x in both.report["accuracy"]["outputs"]] == [*methods]
assert sqnr(run(both, rows[0], method="short"), [head(rows[0])]) > 25
alone = part_opt.compile(sized, calibration=rows, quantize="int8")
assert len(both.buffer) < len(alone.buffer) + 2 * 32 * 64

# NumPy's own forms of one array give one file.
stacked = np.load(samples)["input_0"]
files = set()
for save, array in [
    (np.savez, stacked),
    (np.savez_compressed, stacked.astype(np.float64)),
    (np.savez_compressed, np.asfortranarray(stacked)),
    (np.savez, np.asfortranarray(stacked.astype(">f8"))),
]:
    save(work / "form.npz", input_0=array)
    files.add(part_opt.compile(program, calibration=work / "form.npz").buffer)
assert len(files) == 1
