#!/usr/bin/env python3
"""Writes the small models of test/Inputs/models, with PyTorch's answers.

Each NAME.pt2 is a plain export. NAME.npz holds input_N and the eager output_N,
alt_input_N and alt_output_N where a second case takes another path or shape,
and state_FQN for each buffer that the first call changes.
"""

import argparse
import copy
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import ExportedProgram
from torch.nn import functional

Inputs = tuple[Tensor, ...]
LOCAL_FOLDERS = re.compile(r'File "(?:[^"]*/site-packages/|[^"]*/)')


@dataclass
class Case:
    model: nn.Module
    inputs: Inputs
    alt_inputs: Inputs | None = None
    dynamic_shapes: Any = None


class Cnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1, bias=False),
            nn.BatchNorm2d(8),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        )
        self.conv = nn.Conv2d(8, 8, 3, padding=1)
        self.norm = nn.BatchNorm2d(8)
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.head = nn.Linear(8, 10)

    def forward(self, image: Tensor) -> Any:
        x = self.stem(image)
        y = self.norm(self.conv(x))
        y += x
        return self.head(self.pool(y.relu_()).flatten(1))


class Classifier(nn.Module):
    """Keeps only the strongest responses twice over, which TOSA cannot do."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(8, 16, 3, padding=1),
            nn.ReLU(),
        )
        self.hidden = nn.Linear(16 * 8, 32)
        self.head = nn.Linear(16, 10)

    def forward(self, image: Tensor) -> Any:
        x = self.features(image).flatten(2)
        x = x.topk(8).values
        x = self.hidden(x.flatten(1)).relu()
        x = x.topk(16).values
        return self.head(x).softmax(-1)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(32)
        self.qkv = nn.Linear(32, 96)
        self.out = nn.Linear(32, 32)
        self.norm2 = nn.LayerNorm(32)
        self.mlp = nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 32))

    def forward(self, x: Tensor) -> Any:
        qkv = self.qkv(self.norm1(x)).view(1, -1, 3, 4, 8)
        q, k, v = qkv.permute(2, 0, 3, 1, 4).unbind(0)
        y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(y.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(64, 32)
        self.positions = nn.Parameter(0.1 * torch.randn(8, 32))
        self.blocks = nn.Sequential(Block(), Block())
        self.norm = nn.LayerNorm(32)
        self.head = nn.Linear(32, 64, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens: Tensor) -> Any:
        return self.head(self.norm(self.blocks(self.embed(tokens) + self.positions)))


class Cond(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.high = nn.Linear(8, 8)
        self.low = nn.Linear(8, 8)

    def forward(self, x: Tensor) -> Any:
        y = torch.cond(
            x.mean() > 0,
            lambda t: self.high(t).relu(),
            lambda t: self.low(t).sigmoid(),
            (x * 2,),
        )
        return y - x


class WhileLoop(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.Linear(8, 8)

    def forward(self, x: Tensor, steps: Tensor) -> Any:
        left, y = torch.while_loop(
            lambda left, _: left > 0,
            lambda left, state: (left - 1, self.cell(state).tanh() + x),
            (steps, x.relu()),
        )
        return y * 3, left


class KvCache(nn.Module):
    keys: Tensor
    values: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(8, 24)
        self.out = nn.Linear(8, 8)
        self.register_buffer("keys", torch.randn(6, 8))
        self.register_buffer("values", torch.randn(6, 8))

    def forward(self, x: Tensor, position: Tensor) -> Any:
        query, key, value = self.project(x).chunk(3, dim=1)
        self.keys[position] = key
        self.values[position] = value
        scores = (query @ self.keys.t()).masked_fill(
            torch.arange(6) > position, -math.inf
        )
        return self.out(scores.softmax(1) @ self.values)


class Dynamic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(8, 12)
        self.second = nn.Linear(4, 5)

    def forward(self, x: Tensor) -> Any:
        return self.second(self.first(x).relu().view(x.shape[0] * 3, 4))


def with_statistics(model: nn.Module) -> nn.Module:
    """A fresh batch norm changes nothing, which would hide errors."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            for name, tensor in module.state_dict().items():
                if name != "num_batches_tracked":
                    low = 0.5 if name in ("weight", "running_var") else -0.5
                    tensor.uniform_(low, low + 1)
    return model


def quantized() -> Case:
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
    from torchao.quantization.pt2e import quantize_pt2e

    model = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(256, 10)
    )
    inputs = (torch.randn(1, 3, 8, 8),)
    quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(
        xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True)
    )
    observed = quantize_pt2e.prepare_pt2e(
        torch.export.export(model.eval(), inputs).module(), quantizer
    )
    for _ in range(16):
        observed(torch.randn(1, 3, 8, 8))
    return Case(quantize_pt2e.convert_pt2e(observed), inputs)


def cond() -> Case:
    x = torch.randn(2, 8)
    return Case(Cond(), (x,), (-x,))


def while_loop() -> Case:
    x = torch.randn(2, 8)
    return Case(WhileLoop(), (x, torch.tensor(4)), (x, torch.tensor(0)))


def dynamic() -> Case:
    shapes = ({0: torch.export.Dim("batch", min=1, max=32)},)
    return Case(Dynamic(), (torch.randn(2, 8),), (torch.randn(7, 8),), shapes)


CASES: dict[str, Callable[[], Case]] = {
    "cnn": lambda: Case(with_statistics(Cnn().eval()), (torch.randn(1, 3, 16, 16),)),
    "classifier": lambda: Case(Classifier(), (torch.randn(1, 3, 16, 16),)),
    "transformer": lambda: Case(Transformer(), (torch.randint(64, (1, 8)),)),
    "quantized": quantized,
    "cond": cond,
    "while_loop": while_loop,
    "kv_cache": lambda: Case(KvCache(), (torch.randn(1, 8), torch.tensor([2]))),
    "dynamic": dynamic,
}


def answers(case: Case) -> dict[str, Any]:
    tensors: dict[str, Tensor] = {}
    for prefix, inputs in (("", case.inputs), ("alt_", case.alt_inputs)):
        if inputs is None:
            continue
        model = copy.deepcopy(case.model)
        result = model(*inputs)
        outputs = result if isinstance(result, tuple) else (result,)
        tensors |= {f"{prefix}input_{i}": x for i, x in enumerate(inputs)}
        tensors |= {f"{prefix}output_{i}": y for i, y in enumerate(outputs)}
        for name, buffer in model.named_buffers():
            if not prefix and not torch.equal(buffer, case.model.get_buffer(name)):
                tensors[f"state_{name}"] = buffer
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def save(program: ExportedProgram, path: Path) -> None:
    """Leaves out local folders and memory addresses."""
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("from_node", None)
            if trace := node.meta.get("stack_trace"):
                node.meta["stack_trace"] = LOCAL_FOLDERS.sub('File "', trace)
    torch.export.save(program, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "test" / "Inputs" / "models"
    parser.add_argument("folder", type=Path, nargs="?", default=default)
    folder = parser.parse_args().folder
    for name, make in CASES.items():
        torch.manual_seed(0)
        case = make()
        np.savez(folder / f"{name}.npz", **answers(case))
        program = torch.export.export(
            case.model, case.inputs, dynamic_shapes=case.dynamic_shapes
        )
        save(program, folder / f"{name}.pt2")
    torch.manual_seed(0)
    samples = torch.randn(16, 1, 3, 16, 16).half()
    np.savez(folder / "cnn_samples.npz", input_0=samples.numpy())


if __name__ == "__main__":
    main()
