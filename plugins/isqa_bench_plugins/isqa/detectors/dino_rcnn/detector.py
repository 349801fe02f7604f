"""An MMDetection Faster R-CNN over a frozen DINOv2, with heads small enough for few photos."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from isqa_bench import InputError, Unavailable
from isqa_bench.kit import enable_mmdet, load_transformer, load_weights, pretrained
from isqa_bench_plugins.common.cache import TensorCache
from isqa_bench_plugins.common.models import DINOV2_FILES
from isqa_bench_plugins.common.tensors import IMAGENET, model_input

from ..sketch_rcnn.detector import FeatureMaps, SketchRCNN

enable_mmdet()

from mmdet.models import ConvFCBBoxHead  # noqa: E402
from mmdet.registry import MODELS  # noqa: E402


class DinoRCNN(SketchRCNN):
    """A detector whose `rcnn` reads DINOv2's tokens in place of pixels. `weights` fills `rcnn`."""

    def __init__(
        self,
        model: Mapping[str, object],
        classes: Sequence[str],
        backbone: str,
        side: int,
        blocks: int,
        weights: Path | None,
    ) -> None:
        super().__init__(model, None, classes, short_side=side)
        self.backbone = Backbone(backbone, side, blocks)
        if weights:
            load_weights(self.rcnn, weights)

    def extract(self, canvas: Tensor) -> FeatureMaps:
        if canvas.shape[-1] != canvas.shape[-2]:
            raise InputError("a detector over DINOv2 reads only square images.")
        return self.from_tokens(self.backbone(canvas))

    def from_tokens(self, tokens: Tensor) -> FeatureMaps:
        """Return the feature maps for the backbone's tokens, which a training caches."""
        return tuple(level.float() for level in self.rcnn.extract_feat(tokens))


class Backbone(nn.Module):
    """The first `blocks` blocks of a frozen DINOv2, at `side` pixels. `source` may be a folder."""

    def __init__(self, source: str, side: int, blocks: int) -> None:
        super().__init__()
        try:
            folder = pretrained(source, DINOV2_FILES, "backbone")
        except Unavailable as error:
            run_setting = "\"receiver.detector_params={'backbone':'PATH'}\""
            raise Unavailable(str(error).replace("backbone=PATH", run_setting)) from error

        from transformers import Dinov2Model

        self.model = load_transformer(Dinov2Model, folder)
        del self.model.encoder.layer[blocks:]
        self.side = side
        # Feedback methods that request the same boxes get the same sketch, so canvases repeat.
        self._cached_tokens = TensorCache(self._tokens, megabytes=128)

    def forward(self, canvas: Tensor) -> Tensor:
        """Return the tokens [B,1+patches,D], with the class token first."""
        if torch.is_autocast_enabled(canvas.device.type):
            return self._tokens(canvas)
        return self._cached_tokens(canvas)

    def _tokens(self, canvas: Tensor) -> Tensor:
        tokens: Tensor = self.model(model_input(canvas, *IMAGENET, self.side)).last_hidden_state
        return tokens.float()


@MODELS.register_module()
class TokenMap(BaseModule):
    """Projects a ViT's patch tokens to one feature map, and adds the class token to every cell."""

    def __init__(self, in_channels: int, out_channels: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.drop = nn.BatchNorm1d(in_channels, affine=False), nn.Dropout(dropout)
        self.whole_norm = nn.BatchNorm1d(in_channels, affine=False)
        self.patch = nn.Linear(in_channels, out_channels)
        self.whole = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        # The same channels are dropped at every patch, or pooling would average the noise away.
        channel_mask = self.drop(torch.ones_like(tokens[:, :1]))
        patches = self.norm(tokens[:, 1:].flatten(0, 1)).view_as(tokens[:, 1:]) * channel_mask
        class_token = self.drop(self.whole_norm(tokens[:, 0]))
        cells = self.patch(patches) + self.whole(class_token)[:, None] / 2
        return (cells.mT.unflatten(2, (math.isqrt(cells.shape[1]), -1)),)


@MODELS.register_module()
class MeanBBoxHead(ConvFCBBoxHead):
    """A one-layer box head, on a RoI's mean and the spatial bins of its first `layout` channels."""

    def __init__(self, layout: int, **options: object) -> None:
        super().__init__(num_shared_fcs=1, **options)
        self.shared_fcs[0] = _MeanAndLayout(
            self.in_channels, self.roi_feat_area, self.fc_out_channels, layout
        )


class _MeanAndLayout(nn.Module):
    def __init__(self, channels: int, bins: int, width: int, layout: int) -> None:
        super().__init__()
        self.channels, self.layout = channels, layout
        self.what = nn.Linear(channels, width - 2 * layout)
        self.where = nn.Linear(layout * bins, 2 * layout)

    def forward(self, pooled: Tensor) -> Tensor:
        bins = pooled.unflatten(1, (self.channels, -1))
        mean, layout = bins.mean(2), bins[:, : self.layout].flatten(1)
        return torch.cat([self.what(mean), self.where(layout)], 1)
