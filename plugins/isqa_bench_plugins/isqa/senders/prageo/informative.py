"""The generator of "Learning to generate line drawings that convey geometry and semantics".

That is Chan, Durand and Isola (2022). The layers are laid out so that its checkpoints load.
"""

import hashlib
from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError
from isqa_bench.kit import pretrained
from isqa_bench_plugins.common.baselines import LineDrawingSender
from isqa_bench_plugins.common.models import INFORMATIVE, INFORMATIVE_FILE, INFORMATIVE_SHA256

WIDTH, BLOCKS = 64, 3
_STRIDE = 8  # of the encoder, and of a sender's U-Net


def _normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.InstanceNorm2d(layer.out_channels), nn.ReLU()]


def _reflected(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    return [nn.ReflectionPad2d(kernel // 2), *_normed(nn.Conv2d(inputs, outputs, kernel))]


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_block = nn.Sequential(
            *_reflected(width, width, 3), *_reflected(width, width, 3)[:-1]
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.conv_block(features)


class _Encoder(nn.Sequential):
    def __init__(self) -> None:
        halving = (nn.Conv2d(width, 2 * width, 3, 2, 1) for width in (WIDTH, 2 * WIDTH))
        super().__init__(
            OrderedDict(
                model0=nn.Sequential(*_reflected(3, WIDTH, 7)),
                model1=nn.Sequential(*(layer for conv in halving for layer in _normed(conv))),
                model2=nn.Sequential(*(_Residual(4 * WIDTH) for _ in range(BLOCKS))),
            )
        )

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        margins = (0, -width % _STRIDE, 0, -height % _STRIDE)
        return super().forward(functional.pad(image, margins, mode="replicate"))


class _Head(nn.Sequential):
    def logits(self, features: Tensor, image: Tensor) -> Tensor:
        """Return ink logits (the network predicts paper), in float32 so that pixels do not tie."""
        with torch.autocast(features.device.type, enabled=False):
            return -self(features.float())[..., : image.shape[-2], : image.shape[-1]]


class Informative(nn.Module, LineDrawingSender):
    """The generator as a sender. `weights` is a hub name, a folder or a checkpoint file."""

    def __init__(self, weights: str | None) -> None:
        super().__init__()
        doubling = (nn.ConvTranspose2d(2 * out, out, 3, 2, 1, 1) for out in (2 * WIDTH, WIDTH))
        self.encoder = _Encoder()
        self.deconv = nn.Sequential(*(layer for conv in doubling for layer in _normed(conv)))
        self.head = _Head(nn.ReflectionPad2d(3), nn.Conv2d(WIDTH, 1, 7))
        if weights is not None:
            self._load(_checkpoint(str(weights)))

    def encode_image(self, image: Tensor) -> Tensor:
        return self.head.logits(self.deconv(self.encoder(image)), image).sigmoid()

    def _load(self, file: Path) -> None:
        parts = {**dict(self.encoder.named_children()), "model3": self.deconv, "model4": self.head}
        try:
            nn.ModuleDict(parts).load_state_dict(torch.load(file, "cpu", weights_only=True))
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{file}: not the line-drawing generator's weights ({cause})."
            ) from error
        self.eval().requires_grad_(False)


def _checkpoint(weights: str) -> Path:
    """Return the checkpoint file, after checking its hash if it is the published download."""
    if (file := Path(weights).expanduser()).is_file():
        return file
    file = pretrained(weights, [INFORMATIVE_FILE], "informative.weights") / INFORMATIVE_FILE
    if (
        weights == INFORMATIVE
        and hashlib.sha256(file.read_bytes()).hexdigest() != INFORMATIVE_SHA256
    ):
        raise InputError(
            f"{file} is not the published checkpoint, whose SHA-256 is {INFORMATIVE_SHA256[:12]}. "
            "Delete it to download it again, or give its path to use it as it is."
        )
    return file
