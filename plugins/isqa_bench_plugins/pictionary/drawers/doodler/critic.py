"""The drawer's own small judge of which word a finished drawing shows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from .points import Points, picture_of

_SIDE = 48
_WIDTHS = (32, 64, 64, 128, 128, 192)


class Critic(nn.Module):
    """After the words it has one more class, for strokes that do not hold together."""

    def __init__(self, words: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, width in pairwise((1, *_WIDTHS)):
            size, stride = 5 if before == 1 else 3, 1 if before == width else 2
            layers += [nn.Conv2d(before, width, size, stride, size // 2, bias=False)]
            layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        self.see, self.name = nn.Sequential(*layers), nn.Linear(_WIDTHS[-1], words + 1)

    def forward(self, drawings: Sequence[Points]) -> Tensor:
        """Log-probabilities [B,words+1]."""
        pictures = [np.asarray(picture_of(each, 2 * _SIDE, 2).reduce(2)) for each in drawings]
        pixels = torch.as_tensor(np.stack(pictures))[..., None] / 255
        seen = self.see(pixels.permute(0, 3, 1, 2).to(self.name.weight.device))
        return self.name(seen.mean((2, 3))).float().log_softmax(-1)
