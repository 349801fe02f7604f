"""An MMDetection Faster R-CNN over a frozen DINOv2."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import load_weights

from ..sketch_rcnn.detector import Features, SketchRCNN
from . import parts  # noqa: F401  (it registers them)
from .backbone import Backbone


class DinoRCNN(SketchRCNN):
    """`weights` fills `rcnn`, which takes the backbone's tokens where others take pixels."""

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

    def extract(self, canvas: Tensor) -> Features:
        if canvas.shape[-1] != canvas.shape[-2]:
            raise InputError("a detector over DINOv2 reads only square images.")
        return self.from_tokens(self.backbone(canvas))

    def from_tokens(self, tokens: Tensor) -> Features:
        return tuple(level.float() for level in self.rcnn.extract_feat(tokens))
