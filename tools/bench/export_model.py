"""Exports a model with random weights: export_model.py KIND SIZE FILE.pt2

llama LAYERS   a narrow Llama, in Core ATen; its graph is that of a full-size one
resnet DEPTH   torchvision's ResNet, for 224 x 224 images
stack WIDTH    32 square linear layers, which are 2 GiB at a width of 4096
"""

import sys
from collections.abc import Callable

import torch
from torch.export import ExportedProgram, export


def llama(layers: int) -> ExportedProgram:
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
    build: Callable[..., torch.nn.Module] = transformers.LlamaForCausalLM
    model = build(config).eval()
    tokens = torch.randint(128, (1, 16))
    plain = export(model, (tokens,), {"return_dict": False})
    core: ExportedProgram = plain.run_decompositions()
    return core


def resnet(depth: int) -> ExportedProgram:
    import torchvision

    model = torchvision.models.get_model(f"resnet{depth}").eval()
    return export(model, (torch.randn(1, 3, 224, 224),))


def stack(width: int) -> ExportedProgram:
    model = torch.nn.Sequential()
    for _ in range(32):
        model.extend([torch.nn.Linear(width, width), torch.nn.ReLU()])
    return export(model.eval(), (torch.randn(1, width),))


if __name__ == "__main__":
    kind, size, path = sys.argv[1:]
    torch.manual_seed(0)
    build = {"llama": llama, "resnet": resnet, "stack": stack}[kind]
    torch.export.save(build(int(size)), path)
