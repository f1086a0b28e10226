"""Writes a model of the suite `runtimes`: runtime_models.py FOLDER NAME

It becomes NAME.pt2 and NAME.onnx, and NAME.npz has its input and PyTorch's output.
The architectures have their real sizes, and their weights are random.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from torch import Tensor, nn
from torchvision import models

IMAGE, CLIP, RATE = (3, 224, 224), (3, 8, 112, 112), 16000


class Call(nn.Module):
    def __init__(self, inner: nn.Module, call: Callable[[Any, Tensor], Tensor]):
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, x: Tensor) -> Tensor:
        return self.call(self.inner, x)


def first(inner: nn.Module) -> nn.Module:
    return Call(inner, lambda model, x: model(x)[0])


def detector() -> nn.Module:
    """SSDLite, up to the scores and boxes of its anchors."""

    def call(model: Any, x: Tensor) -> Tensor:
        maps = list(model.backbone(x).values())
        return torch.cat(list(model.head(maps).values()), -1)

    build = models.detection.ssdlite320_mobilenet_v3_large
    return Call(build(weights_backbone=None), call)


def s3d() -> nn.Module:
    model = models.video.s3d()
    model.avgpool = nn.AdaptiveAvgPool3d(1)
    return model


def minilm() -> nn.Module:
    sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    return first(transformers.BertModel(transformers.BertConfig(**sizes)))


def whisper() -> nn.Module:
    """The encoder of Whisper-tiny, from the samples on."""
    filters = torch.rand(80, 201) / 20

    def call(model: Any, x: Tensor) -> Tensor:
        window = torch.hann_window(400)
        bins = torch.stft(x, 400, 160, window=window, return_complex=True)
        mel = (filters @ bins[..., :-1].abs() ** 2).clamp(min=1e-10).log10()
        return model((torch.maximum(mel, mel.max() - 8) + 4) / 4)[0]

    return Call(transformers.WhisperModel(transformers.WhisperConfig()).encoder, call)


def from_timm(name: str) -> tuple[Callable[[], nn.Module], tuple[int, ...]]:
    return partial(timm.create_model, name), IMAGE


# Each model, and the shape of one input. An empty shape stands for 128 tokens.
MODELS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "mobilenet_v2": (models.mobilenet_v2, IMAGE),
    "mobilenet_v3": (models.mobilenet_v3_large, IMAGE),
    "mobilenet_v4": from_timm("mobilenetv4_conv_small"),
    "efficientnet_b0": (models.efficientnet_b0, IMAGE),
    "convnext_tiny": (models.convnext_tiny, IMAGE),
    "convnext_v2_atto": from_timm("convnextv2_atto"),
    "vit_tiny": from_timm("vit_tiny_patch16_224"),
    "distilbert": (
        lambda: first(transformers.DistilBertModel(transformers.DistilBertConfig())),
        (),
    ),
    "minilm": (minilm, ()),
    "ssdlite": (detector, (3, 320, 320)),
    "s3d": (s3d, CLIP),
    "r2plus1d": (models.video.r2plus1d_18, CLIP),
    "lstm": (lambda: first(nn.LSTM(40, 256, batch_first=True)), (100, 40)),
    "gru": (lambda: first(nn.GRU(64, 256, 2, batch_first=True)), (40, 64)),
    "whisper": (whisper, (30 * RATE,)),
    "wav2vec2": (
        lambda: first(transformers.Wav2Vec2Model(transformers.Wav2Vec2Config())),
        (2 * RATE,),
    ),
}


def main(folder: Path, name: str) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    build, shape = MODELS[name]
    model = build().eval()
    x = torch.randn(1, *shape) if shape else torch.randint(30000, (1, 128))
    # With statistics of its own input, a random model's numbers do not die away.
    norms = [
        m for m in model.modules() if isinstance(m, nn.BatchNorm2d | nn.BatchNorm3d)
    ]
    for norm in norms:
        norm.train().momentum = 1
    if norms:
        model(torch.randn(4, *shape))
    np.savez(folder / f"{name}.npz", input_0=x, output_0=model.eval()(x))
    torch.onnx.export(model, (x,), folder / f"{name}.onnx", opset_version=20)
    torch.export.save(torch.export.export(model, (x,)), folder / f"{name}.pt2")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
