"""Untrained models of the kinds that run on microcontrollers, with their inputs."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torchvision import models


def block(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    groups: int = 1,
    activation: Callable[[], nn.Module] = nn.ReLU,
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, 1, groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation(),
    )


def head(channels: int, classes: int) -> nn.Module:
    pool = nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(pool, nn.Flatten(), nn.Linear(channels, classes))


class Residual(nn.Module):
    def __init__(self, *body: nn.Module, shortcut: nn.Module | None = None):
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*body), shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def resnet8() -> nn.Module:
    """MLPerf Tiny's image classifier."""
    stages = [
        Residual(
            block(a, b, stride=b // a),
            block(b, b, activation=nn.Identity),
            shortcut=nn.Conv2d(a, b, 1, 2) if a != b else None,
        )
        for a, b in ((16, 16), (16, 32), (32, 64))
    ]
    return nn.Sequential(block(3, 16), *stages, head(64, 10))


def ds_cnn() -> nn.Module:
    """MLPerf Tiny's keyword spotter."""
    first = [nn.Conv2d(1, 64, (10, 4), 2, (5, 1)), nn.BatchNorm2d(64), nn.ReLU()]
    pairs = [(block(64, 64, groups=64), block(64, 64, 1)) for _ in range(4)]
    return nn.Sequential(*first, *(x for pair in pairs for x in pair), head(64, 12))


class GruSpotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru, self.head = nn.GRU(10, 128, batch_first=True), nn.Linear(128, 12)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.gru(x, torch.zeros(1, len(x), 128))[0][:, -1])


class Split(nn.Module):
    """A cross-stage block: two products of one input, of which one goes deeper."""

    def __init__(self, inputs: int, outputs: int):
        super().__init__()
        unit, half = partial(block, activation=nn.SiLU), outputs // 2
        self.left, self.right = unit(inputs, half, 1), unit(inputs, half, 1)
        self.deep = nn.Sequential(unit(half, half, 1), unit(half, half))
        self.join = unit(outputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        left = self.left(x)
        return self.join(torch.cat([left + self.deep(left), self.right(x)], 1))


class Detector(nn.Module):
    """In the manner of YOLOv5, with two scales."""

    def __init__(self) -> None:
        super().__init__()
        down = partial(block, stride=2, activation=nn.SiLU)
        self.fine = nn.Sequential(
            down(3, 16), down(16, 32), Split(32, 32), down(32, 64), Split(64, 64)
        )
        self.coarse = nn.Sequential(down(64, 128), Split(128, 128))
        self.up = nn.Sequential(block(128, 64, 1), nn.Upsample(scale_factor=2))
        self.merge = Split(128, 64)
        self.heads = nn.ModuleList(nn.Conv2d(x, 18, 1) for x in (64, 128))

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        coarse = self.coarse(fine)
        fine = self.merge(torch.cat([self.up(coarse), fine], 1))
        maps = zip(self.heads, (fine, coarse), strict=True)
        return torch.cat([head(x).flatten(2) for head, x in maps], 2).sigmoid()


class Level(nn.Module):
    """One level of a U-Net."""

    def __init__(self, width: int, *inner: nn.Module):
        super().__init__()
        up = nn.ConvTranspose2d(2 * width, width, 2, 2)
        self.down = nn.Sequential(nn.MaxPool2d(2), block(width, 2 * width), *inner, up)
        self.merge = block(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([x, self.down(x)], 1))


def unet() -> nn.Module:
    return nn.Sequential(block(3, 16), Level(16, Level(32)), nn.Conv2d(16, 4, 1))


def tcn() -> nn.Module:
    """Causal, dilated convolutions over a signal."""
    stages = [
        Residual(
            nn.ConstantPad1d((2 * step, 0), 0),
            nn.Conv1d(32, 32, 3, dilation=step),
            nn.ReLU(),
            nn.Conv1d(32, 32, 1),
        )
        for step in (1, 2, 4, 8)
    ]
    return nn.Sequential(nn.Conv1d(6, 32, 5, 2, 2), *stages, nn.Conv1d(32, 6, 1))


def encoder(width: int) -> nn.Module:
    return nn.TransformerEncoderLayer(
        width, 4, 4 * width, dropout=0, activation="gelu", batch_first=True
    )


class Vit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.head = nn.Conv2d(3, 96, 8, 8), nn.Linear(96, 10)
        self.positions = nn.Parameter(torch.randn(1, 64, 96) / 4)
        self.layers = nn.Sequential(encoder(96), encoder(96))

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x).flatten(2).transpose(1, 2) + self.positions
        return self.head(self.layers(x).mean(1))


IMAGE = (3, 224, 224)
# Each model, and the shape of one input.
MODELS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "resnet8": (resnet8, (3, 32, 32)),
    "ds_cnn": (ds_cnn, (1, 49, 10)),
    "tcn": (tcn, (6, 256)),
    "unet": (unet, (3, 96, 96)),
    "detector": (Detector, (3, 160, 160)),
    "transformer": (partial(encoder, 64), (32, 64)),
    "vit": (Vit, (3, 64, 64)),
    "gru": (GruSpotter, (12, 10)),
    "resnet18": (models.resnet18, IMAGE),
    "mobilenet_v2": (models.mobilenet_v2, IMAGE),
    "mobilenet_v3": (models.mobilenet_v3_small, IMAGE),
}
