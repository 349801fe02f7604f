"""Regions from an MMDetection two-stage detector (Eq. 6b)."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import Regions
from isqa_bench.kit import enable_mmdet, load_weights
from isqa_bench_plugins.common.tensors import IMAGENET, model_input
from isqa_bench_plugins.isqa.datasets.scenes.clip_art import KINDS

from .attributes import AttributeHead
from .proposals import propose

enable_mmdet()

from mmdet.registry import MODELS  # noqa: E402
from mmdet.structures import DetDataSample  # noqa: E402
from mmdet.structures.bbox import bbox2roi  # noqa: E402

Features = tuple[Tensor, ...]
Truth = Sequence[tuple[Tensor, Tensor]]


class SketchRCNN(nn.Module):
    """`model` is an MMDetection config. Gradients reach the canvas, even with frozen weights.

    A canvas is first scaled to `short_side`, and boxes go in and out in the canvas's own pixels.
    With `imagenet` it is normalised as photos are for a pretrained backbone; otherwise the input is
    its ink. A backbone of three channels takes RGB images too.

    Under autocast, only the backbone and a C4 model's last stage run in half precision.
    """

    def __init__(
        self,
        model: Mapping[str, Any],
        weights: Path | None,
        classes: Sequence[str] = KINDS,
        attributes: Sequence[str] = (),
        short_side: int | None = None,
        imagenet: bool = False,
    ) -> None:
        super().__init__()
        self.classes, self.short_side, self.imagenet = list(classes), short_side, imagenet
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.rcnn = MODELS.build(ConfigDict(model))
        if attributes:
            width = self.rcnn.roi_head.bbox_head.fc_cls.in_features
            self.attribute_head = AttributeHead(width, len(classes), len(attributes))
        if weights:
            load_weights(self, weights)
        self.to(memory_format=torch.channels_last)

    def detect(self, canvas: Tensor) -> Regions:
        return self.regions(self.extract(canvas), canvas)

    def extract(self, canvas: Tensor) -> Features:
        """Feature maps in float32.

        mmdet casts each RoI's image index to the features' type, and bfloat16 counts only to 256.
        """
        if self.short_side:
            canvas = functional.interpolate(canvas, self._frame(canvas)[0], mode="bilinear")
        pixels = model_input(canvas, *IMAGENET, None) if self.imagenet else 1 - canvas
        pixels = pixels.expand(-1, self.rcnn.backbone.conv1.in_channels, -1, -1)
        levels = self.rcnn.rpn_head.prior_generator.num_levels
        return tuple(level.float() for level in self.rcnn.extract_feat(pixels)[:levels])

    def regions(self, features: Features, canvas: Tensor) -> Regions:
        """Regions come from proposals, which even a blank canvas has, not from detections."""
        size, scale = self._frame(canvas)
        with _in_float32(canvas):
            proposals, there = propose(self.rcnn.rpn_head, features, size)
        rows = torch.arange(len(canvas)).to(proposals)[:, None, None].expand(*there.shape, 1)
        rois, head = torch.cat([rows, proposals], -1).flatten(0, 1), self.rcnn.roi_head.bbox_head
        hidden = self._describe(features, rois)
        with torch.no_grad(), _in_float32(canvas):
            chances, deltas = head.fc_cls(hidden).softmax(1), head.fc_reg(hidden)
            if not head.reg_class_agnostic:
                best = chances[:, :-1].argmax(1)[:, None, None]
                deltas = deltas.unflatten(1, (-1, 4)).take_along_dim(best, 1)[:, 0]
            boxes = head.bbox_coder.decode(rois[:, 1:], deltas, size).view_as(proposals)
            boxes = (boxes / scale).clamp_max(canvas.new_tensor(canvas.shape[:1:-1]).repeat(2))
        return Regions(
            xyxy=boxes * there[..., None],
            features=hidden.unflatten(0, there.shape) * there[..., None],
            valid=(boxes[..., 2:] > boxes[..., :2]).all(-1) & there,
            confidence=(1 - chances[:, -1]).view_as(there) * there,
        )

    def losses(self, features: Features, canvas: Tensor, truth: Truth) -> dict[str, Tensor]:
        """Faster R-CNN's four losses, for each canvas's true boxes and labels."""
        samples = self._samples(canvas, truth)
        unnamed = [(boxes, torch.zeros_like(kinds)) for boxes, kinds in truth]
        with _in_float32(canvas):
            first, proposals = self.rcnn.rpn_head.loss_and_predict(
                features, self._samples(canvas, unnamed), self.rcnn.train_cfg.rpn_proposal
            )
        with nullcontext() if self.rcnn.roi_head.with_shared_head else _in_float32(canvas):
            second = self.rcnn.roi_head.loss(features, proposals, samples)
        return {
            name.removeprefix("loss_"): torch.stack(loss).sum() if isinstance(loss, list) else loss
            for name, loss in {**first, **second}.items()
            if name.startswith("loss_")
        }

    def attribute_loss(
        self, features: Features, canvas: Tensor, truth: Truth, attributes: Tensor
    ) -> Tensor:
        """`attributes[N,A]` marks those of each true box, through all the canvases."""
        true = [each.gt_instances for each in self._samples(canvas, truth)]
        described = attributes.any(1)
        rois = bbox2roi([each.bboxes for each in true])[described]
        kinds = torch.cat([each.labels for each in true])[described]
        return self.attribute_head(self._describe(features, rois), kinds, attributes[described])

    def detections(self, canvas: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Each canvas's boxes, the place of each one's name in `classes`, and their scores."""
        features, samples = self.extract(canvas), self._samples(canvas)
        proposals = self.rcnn.rpn_head.predict(features, samples)
        found, scale = (
            self.rcnn.roi_head.predict(features, proposals, samples),
            self._frame(canvas)[1],
        )
        return [(each.bboxes / scale, each.labels, each.scores) for each in found]

    def _describe(self, features: Features, rois: Tensor) -> Tensor:
        """What the box head classifies: after its own layers, or after a C4 model's last stage."""
        heads = self.rcnn.roi_head
        hidden = heads.bbox_roi_extractor(features[: heads.bbox_roi_extractor.num_inputs], rois)
        if heads.with_shared_head:
            return heads.shared_head(hidden).float().mean((2, 3))
        hidden = hidden.flatten(1)
        with _in_float32(rois):
            for layer in heads.bbox_head.shared_fcs:
                hidden = layer(hidden).relu()
        return hidden

    def _frame(self, canvas: Tensor) -> tuple[tuple[int, int], float]:
        """The size at which the network sees a canvas, and by how much that enlarges it."""
        height, width = canvas.shape[-2:]
        scale = self.short_side / min(height, width) if self.short_side else 1
        return (round(height * scale), round(width * scale)), scale

    def _samples(self, canvas: Tensor, truth: Truth = ()) -> list[DetDataSample]:
        size, scale = self._frame(canvas)
        samples = [DetDataSample(metainfo={"img_shape": size, "pad_shape": size}) for _ in canvas]
        for sample, (boxes, kinds) in zip(samples, truth, strict=False):
            sample.gt_instances = InstanceData(bboxes=boxes * scale, labels=kinds).to(canvas.device)
        return samples


def _in_float32(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)
