# RUN: rm -rf %t && mkdir %t && %python %s %t
"""Quantized models, as users save them, against PyTorch's quantized model.

Each runs from a .pte with and without XNNPACK, and in part-run unless PT2E chooses
its scales at run time.
"""

import copy
import subprocess
import sys
import warnings
from pathlib import Path

import runtime
import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as pt2e
from part import opt, report
from program import save_arrays
from torch import nn
from torch.export import Dim, export
from torchao import quantization as ao
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.utils import unwrap_tensor_subclass

FOLDER = Path(sys.argv[1])
MODEL, PTE, NPZ = (FOLDER / f"model.{end}" for end in ("pt2", "pte", "npz"))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8))
        self.depthwise = nn.Conv2d(8, 8, 3, padding=1, groups=8)
        self.mix = nn.Conv2d(16, 16, 1)
        self.up = nn.ConvTranspose2d(16, 4, 2, stride=2)
        self.head = nn.Linear(4, 5)

    def forward(self, x):
        x = self.first(x).relu()
        x = torch.cat([x + nn.functional.relu6(self.depthwise(x)), x * x], 1)
        x = nn.functional.hardtanh(self.mix(x), -0.25, 0.5, inplace=True)
        x = self.up(nn.functional.max_pool2d(x, 2))
        return self.head(x.mean((2, 3)))


def perceptron():
    return nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 32, False))


def check(model, x, share, bits=None, shapes=None, core=False, kernels=0):
    """XNNPACK may be off by `share` of the largest output, as it rounds otherwise."""
    program = export(model, (x,), dynamic_shapes=shapes)
    torch.export.save(program.run_decompositions() if core else program, MODEL)
    x = torch.cat([x, x.flip(-1)]) if shapes else x
    with torch.no_grad():
        arrays = {"input_0": x, "output_0": model(x)}
    save_arrays(NPZ, **arrays)
    tolerance = f"--atol={share * arrays['output_0'].abs().max()}"
    command = ["part-run", MODEL, f"--input={NPZ}", f"--expect={NPZ}", tolerance]
    if "quantized_decomposed.choose" not in str(program.graph):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for flags in [], ["--xnnpack-partition"]:
        opt(MODEL, *flags, "-o", PTE)
        runtime.check(PTE, arrays, rtol=share)
    found = report(MODEL, "--xnnpack-partition", "--compile-partitions")["program"]
    [method] = found["methods"]
    assert method["delegate_calls"] == 1 and method["kernel_calls"] <= kernels, found
    if bits:  # the perceptron's weights, and 8 KiB for scales, biases and tables
        assert PTE.stat().st_size < 256 * 96 * bits / 8 + 8192, PTE.stat().st_size


def by_pt2e(model, x, shapes=None, **config):
    chosen = pt2e.get_symmetric_quantization_config(**config)
    graph = export(model.eval(), (x,), dynamic_shapes=shapes).module()
    observed = prepare_pt2e(graph, pt2e.XNNPACKQuantizer().set_global(chosen))
    observed(x)
    return convert_pt2e(observed)


def check_pt2e():
    image, rows = torch.randn(2, 3, 8, 8), torch.randn(2, 3, 64)
    batch = ({0: Dim("batch", max=4)},)
    for by_channel, shapes, core in (True, None, False), (False, batch, True):
        model = by_pt2e(Block(), image, shapes, is_per_channel=by_channel)
        check(model, image, 0.03, shapes=shapes, core=core)
    check(by_pt2e(perceptron(), rows, is_per_channel=True), rows, 0.02, 8)
    for bits, core in (8, False), (4, True):
        bounds = {"weight_qmin": -8, "weight_qmax": 7} if bits == 4 else {}
        model = by_pt2e(
            perceptron(), rows, is_per_channel=True, is_dynamic=True, **bounds
        )
        check(model, rows, 0.03, bits, core=core)


def check_torchao():
    rows, groups = torch.randn(2, 3, 64), ao.PerGroup(32)
    dynamic = ao.Int8DynamicActivationIntxWeightConfig
    for config, share, bits in [
        (ao.Int8WeightOnlyConfig(), 1e-4, 8),
        (ao.IntxWeightOnlyConfig(torch.int8, ao.PerAxis(0)), 1e-4, 8),
        (ao.IntxWeightOnlyConfig(torch.int4, groups), 1e-4, None),
        (dynamic(torch.int8, ao.PerAxis(0)), 0.02, 8),
        (dynamic(torch.int4, groups), 0.02, 4),
    ]:
        model = perceptron().eval()
        ao.quantize_(model, config)
        check(model, rows, share, bits)
    check(model, rows, share, bits, shapes=({0: Dim("batch", max=4)},))
    check(unwrap_tensor_subclass(copy.deepcopy(model)), rows, share, bits)


def check_embeddings():
    for granularity in ao.PerAxis(0), ao.PerGroup(32):
        model = nn.Sequential(nn.Embedding(1000, 64), nn.Linear(64, 4)).eval()
        mapping = ao.MappingType.ASYMMETRIC
        config = ao.IntxWeightOnlyConfig(torch.int8, granularity, mapping)
        ao.quantize_(model, config, lambda x, _: isinstance(x, nn.Embedding))
        check(model, torch.randint(1000, (2, 3)), 1e-4, kernels=8)
        [method] = report(MODEL, "--compile-partitions")["program"]["methods"]
        assert method["arena_bytes"] < 8192 and PTE.stat().st_size < 80_000


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[2:] or ["check_pt2e", "check_torchao", "check_embeddings"]:
        torch.manual_seed(0)
        globals()[name]()
