"""`lines`: a small line-drawing network, from which the senders take their geometric encoder."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench.kit import load_weights
from isqa_bench_plugins.common.baselines import LineDrawingSender

_STRIDE = 16  # image sides are padded to a multiple of this, which the senders' U-Net needs


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu())


class _Encoder(nn.Sequential):
    """Maps an image to features at a quarter of its size."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(
            nn.Conv2d(3, width, 6, stride=2),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, stride=2, padding=1),
            *(_Residual(2 * width) for _ in range(blocks)),
        )

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        margins = (2, 2 + -width % _STRIDE, 2, 2 + -height % _STRIDE)
        centred = functional.pad(4 * (image - 0.5), margins, mode="replicate")
        return super().forward(centred.contiguous(memory_format=torch.channels_last))


class _Head(nn.Conv2d):
    """Maps features at half of the image's size to the logit of each pixel's ink."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 4, 3, padding=1)

    def logits(self, features: Tensor, image: Tensor) -> Tensor:
        # In float32 under autocast too: bfloat16 would tie most of the pixels to be ranked.
        with torch.autocast(features.device.type, enabled=False):
            logits = functional.pixel_shuffle(self(features.float()), 2)
        return logits[..., : image.shape[-2], : image.shape[-1]].contiguous()


class LineGenerator(nn.Module, LineDrawingSender):
    """An encoder and decoder from an image to the ink logits of its line drawing."""

    def __init__(self, width: int, blocks: int, weights: Path | None) -> None:
        super().__init__()
        self.encoder = _Encoder(width, blocks)
        self.deconv = nn.Sequential(nn.ConvTranspose2d(2 * width, width, 4, 2, 1), nn.ReLU())
        self.head = _Head(width)
        if weights:
            load_weights(self, weights)

    def forward(self, image: Tensor) -> Tensor:
        return self.head.logits(self.deconv(self.encoder(image)), image)

    def encode_image(self, image: Tensor) -> Tensor:
        return self(image).sigmoid()
