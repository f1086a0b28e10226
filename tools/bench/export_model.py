"""Exports a model: export_model.py FOLDER NAME...

For each name it writes NAME.pt2, and NAME.npz with inputs and PyTorch's outputs.
A name is a model, and may end in a way to quantize it: `resnet50.int8`.

With random weights:
  mobilenet_v2, resnet18, resnet50   torchvision's, for 224 x 224 images
  encoder        four transformer layers of width 256, on 128 tokens
  llama-LAYERS   a narrow Llama, in Core ATen; its graph is that of a full-size one
  stack-WIDTH    32 square linear layers, which are 2 GiB at a width of 4096
Pretrained, from Hugging Face:
  timm_resnet18, distilbert (128 tokens), whisper (tiny, 8 tokens)
  smollm2        a step of SmolLM2-135M-Instruct with a KV cache of 128
Quantized:
  .int8, .u55    statically, by ExecuTorch's quantizer for XNNPACK or for Ethos-U; in a
                 language model, only the linear layers
  .8da4w         by torchao: dynamic 8-bit activations, 4-bit weights in groups of 32
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import export
from torch.utils._pytree import tree_leaves

Example = tuple[nn.Module, tuple[Tensor, ...]]
IMAGE = 1, 3, 224, 224
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Call(nn.Module):
    """Gives `model` its inputs by these names, and keeps its first result."""

    def __init__(self, model: Any, *names: str, **fixed: Any) -> None:
        super().__init__()
        self.model, self.names, self.fixed = model, names, fixed

    def forward(self, *inputs: Tensor) -> Any:
        result = self.model(**dict(zip(self.names, inputs, strict=True)), **self.fixed)
        return result if isinstance(result, Tensor) else result[0]


def vision(name: str) -> Example:
    import torchvision

    model = torchvision.models.get_model(name)
    # With default statistics, an untrained model's output vanishes or explodes.
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    model(torch.randn(4, *IMAGE[1:]))
    return model, (torch.randn(IMAGE),)


def encoder() -> Example:
    layers = [
        nn.TransformerEncoderLayer(256, 4, 1024, 0, "gelu", batch_first=True)
        for _ in range(4)
    ]
    return nn.Sequential(*layers), (torch.randn(1, 128, 256),)


def llama(layers: int) -> Example:
    import transformers

    config = transformers.AutoConfig.for_model(
        "llama",
        vocab_size=128,
        hidden_size=32,
        intermediate_size=88,
        num_hidden_layers=layers,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    return Call(model, "input_ids"), (torch.randint(128, (1, 16)),)


def stack(width: int) -> Example:
    model = nn.Sequential()
    for _ in range(32):
        model.extend([nn.Linear(width, width), nn.ReLU()])
    return model, (torch.randn(1, width),)


def timm_resnet18() -> Example:
    import timm

    return timm.create_model("resnet18.a1_in1k", pretrained=True), (torch.randn(IMAGE),)


def distilbert() -> Example:
    from transformers import AutoModel

    model = AutoModel.from_pretrained("distilbert/distilbert-base-uncased")
    mask = (torch.arange(128) < 100).long()[None]
    tokens = torch.randint(1000, 20000, (1, 128))
    return Call(model, "input_ids", "attention_mask"), (tokens, mask)


def whisper() -> Example:
    from transformers import AutoModelForSpeechSeq2Seq

    model = AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
    inputs = torch.randn(1, 80, 3000), torch.randint(20000, (1, 8))
    return Call(model, "input_features", "decoder_input_ids", use_cache=False), inputs


def smollm2() -> Example:
    from transformers import AutoModelForCausalLM
    from transformers.integrations.executorch import (
        TorchExportableModuleWithStaticCache,
    )

    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32)
    model.generation_config.cache_implementation = "static"
    model.generation_config.use_cache = True
    step = TorchExportableModuleWithStaticCache(model, 1, 128)
    inputs = torch.tensor([[504]]), torch.tensor([0])
    return Call(step, "input_ids", "cache_position"), inputs


MODELS: dict[str, Callable[..., Example]] = {
    build.__name__: build
    for build in (encoder, llama, stack, timm_resnet18, distilbert, whisper, smollm2)
}


def quantizer(way: str, takes_tokens: bool) -> Any:
    if way == "u55":
        from executorch.backends.arm import quantizer as tools
        from executorch.backends.arm.ethosu import EthosUCompileSpec

        chosen = tools.EthosUQuantizer(EthosUCompileSpec("ethos-u55-128"))
    else:
        from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as tools

        chosen = tools.XNNPACKQuantizer()
    config = tools.get_symmetric_quantization_config(is_per_channel=True)
    if takes_tokens:  # or it would turn the arithmetic on indices into floats
        chosen.transform_for_annotation = lambda model: model
        return chosen.set_operator_type(torch.ops.aten.linear.default, config)
    return chosen.set_global(config)


def quantized(way: str, model: nn.Module, inputs: tuple[Tensor, ...]) -> nn.Module:
    from torchao import quantization as ao
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    if way == "8da4w":
        config = ao.Int8DynamicActivationIntxWeightConfig(torch.int4, ao.PerGroup(32))
        ao.quantize_(model, config)
        return model
    chosen = quantizer(way, not inputs[0].is_floating_point())
    observed = prepare_pt2e(export(model, inputs).module(check_guards=False), chosen)
    observed(*inputs)
    for _ in range(2):
        observed(*(torch.randn_like(x) if x.is_floating_point() else x for x in inputs))
    converted: nn.Module = convert_pt2e(observed)
    return converted


def save(folder: Path, name: str) -> None:
    torch.manual_seed(0)
    base, _, way = name.partition(".")
    kind, *sizes = base.split("-")
    model, inputs = MODELS[kind](*map(int, sizes)) if kind in MODELS else vision(kind)
    model.eval()
    with torch.enable_grad():  # as users export; without it, PyTorch fuses whole layers
        model = quantized(way, model, inputs) if way else model
        # Otherwise the cache becomes constants, and ExecuTorch refuses to write those.
        program = export(model, inputs, strict=kind == "smollm2")
    if kind == "llama":
        program = program.run_decompositions()
    draft = folder / f"{name}.unfinished.pt2"
    torch.export.save(program, draft)
    arrays: dict[str, Any] = {f"input_{i}": x for i, x in enumerate(inputs)}
    for i, output in enumerate(tree_leaves(model(*inputs))):
        arrays[f"output_{i}"] = output
    np.savez(folder / f"{name}.npz", **arrays)
    draft.rename(folder / f"{name}.pt2")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    for wanted in sys.argv[2:]:
        save(Path(sys.argv[1]), wanted)
