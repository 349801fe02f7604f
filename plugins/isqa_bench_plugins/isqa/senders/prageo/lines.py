"""A small line-drawing network: the source of the senders' geometric encoder."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.kit import load_weights
from isqa_bench_plugins.common.whole_drawing import WholeDrawing

STRIDE = 16  # image sides are padded to a multiple of this, which the senders' U-Net needs


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu())


class Encoder(nn.Sequential):
    """Features at a quarter of the image's size."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(
            nn.Conv2d(3, width, 6, stride=2),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, stride=2, padding=1),
            *(Residual(2 * width) for _ in range(blocks)),
        )

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        margins = (2, 2 + -width % STRIDE, 2, 2 + -height % STRIDE)
        centred = functional.pad(4 * (image - 0.5), margins, mode="replicate")
        return super().forward(centred.contiguous(memory_format=torch.channels_last))


def deconv(width: int) -> nn.Sequential:
    """From a quarter of the image's size to a half."""
    return nn.Sequential(nn.ConvTranspose2d(2 * width, width, 4, stride=2, padding=1), nn.ReLU())


class Head(nn.Conv2d):
    """From half of the image's size to the logit of each pixel's ink."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 4, 3, padding=1)

    def logits(self, features: Tensor, image: Tensor) -> Tensor:
        # In float32 under autocast too: bfloat16 would tie most of the pixels to be ranked.
        with torch.autocast(features.device.type, enabled=False):
            logits = functional.pixel_shuffle(self(features.float()), 2)
        return logits[..., : image.shape[-2], : image.shape[-1]].contiguous()


class LineGenerator(nn.Module, WholeDrawing):
    def __init__(self, width: int, blocks: int, weights: Path | None) -> None:
        super().__init__()
        self.encoder = Encoder(width, blocks)
        self.deconv = deconv(width)
        self.head = Head(width)
        if weights:
            load_weights(self, weights)

    def forward(self, image: Tensor) -> Tensor:
        return self.head.logits(self.deconv(self.encoder(image)), image)

    def encode_image(self, image: Tensor) -> Tensor:
        return self(image).sigmoid()
