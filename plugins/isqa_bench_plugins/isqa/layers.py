"""The conditioned convolutional block that the sender `listener` and the feedback `scout` use."""

import torch
from torch import Tensor, nn

CODE_SIZE = 32


class FilmBlock(nn.Module):
    """A residual block, scaled and shifted (FiLM) by a code [B,CODE_SIZE] and pooled features."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(1, width)
        self.first = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.modulate = nn.Linear(CODE_SIZE + width, 2 * width)
        self.second = nn.Conv2d(width, width, 1)

    def forward(self, features: Tensor, code: Tensor) -> Tensor:
        normed = self.norm(features)
        context = torch.cat([code, normed.amax((2, 3)) / 3], 1)
        scale, shift = self.modulate(context)[..., None, None].chunk(2, 1)
        return features + self.second((self.first(normed) * (1 + scale) + shift).relu())
