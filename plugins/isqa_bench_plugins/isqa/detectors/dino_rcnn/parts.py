"""Two MMDetection modules with few free numbers, since they learn from few photos."""

import math

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from isqa_bench.kit import enable_mmdet

enable_mmdet()

from mmdet.models import ConvFCBBoxHead  # noqa: E402
from mmdet.registry import MODELS  # noqa: E402


@MODELS.register_module()
class TokenMap(BaseModule):
    """A ViT's tokens as one feature map. Every cell is told the whole picture's token too."""

    def __init__(self, in_channels: int, out_channels: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.drop = nn.BatchNorm1d(in_channels, affine=False), nn.Dropout(dropout)
        self.whole_norm = nn.BatchNorm1d(in_channels, affine=False)
        self.patch = nn.Linear(in_channels, out_channels)
        self.whole = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        # The same channels go at every patch, or pooling would average the noise away.
        kept = self.drop(torch.ones_like(tokens[:, :1]))
        patches = self.norm(tokens[:, 1:].flatten(0, 1)).view_as(tokens[:, 1:]) * kept
        whole = self.drop(self.whole_norm(tokens[:, 0]))
        cells = self.patch(patches) + self.whole(whole)[:, None] / 2
        return (cells.mT.unflatten(2, (math.isqrt(cells.shape[1]), -1)),)


class _Describe(nn.Module):
    def __init__(self, channels: int, bins: int, width: int, layout: int) -> None:
        super().__init__()
        self.channels, self.layout = channels, layout
        self.what = nn.Linear(channels, width - 2 * layout)
        self.where = nn.Linear(layout * bins, 2 * layout)

    def forward(self, pooled: Tensor) -> Tensor:
        bins = pooled.unflatten(1, (self.channels, -1))
        return torch.cat(
            [self.what(bins.mean(2)), self.where(bins[:, : self.layout].flatten(1))], 1
        )


@MODELS.register_module()
class MeanBBoxHead(ConvFCBBoxHead):
    """One layer, which sees a region's mean, and the layout of only its first `layout` channels."""

    def __init__(self, layout: int, **options: object) -> None:
        super().__init__(num_shared_fcs=1, **options)
        shape = self.in_channels, self.roi_feat_area, self.fc_out_channels, layout
        self.shared_fcs[0] = _Describe(*shape)
