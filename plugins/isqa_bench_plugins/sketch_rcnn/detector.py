"""Regions from an MMDetection two-stage detector (Eq. 6b)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData
from torch import Tensor, nn

from isqa_bench import Regions
from isqa_bench.kit import enable_mmdet, load_weights

from .._shared.tensors import padded

enable_mmdet()

from mmdet.registry import MODELS  # noqa: E402
from mmdet.structures import DetDataSample  # noqa: E402
from mmdet.structures.bbox import bbox2roi  # noqa: E402

Features = tuple[Tensor, ...]
Truth = Sequence[tuple[Tensor, Tensor]]


class SketchRCNN(nn.Module):
    """`model` is an MMDetection config. Gradients reach the canvas, even with frozen weights."""

    def __init__(self, model: Mapping[str, Any], weights: Path | None) -> None:
        super().__init__()
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.rcnn = MODELS.build(ConfigDict(model))
        if weights:
            load_weights(self, weights)
        self.to(memory_format=torch.channels_last)

    def detect(self, canvas: Tensor) -> Regions:
        return self.regions(self.extract(canvas), canvas)

    def extract(self, canvas: Tensor) -> Features:
        """Feature maps in float32. Only this method may run under autocast.

        mmdet casts each RoI's image index to the features' type, and bfloat16 counts only to 256.
        """
        levels = self.rcnn.rpn_head.prior_generator.num_levels
        return tuple(level.float() for level in self.rcnn.extract_feat(1 - canvas)[:levels])

    def regions(self, features: Features, canvas: Tensor) -> Regions:
        """Regions come from proposals, which even a blank canvas has, not from detections."""
        with torch.no_grad():
            proposals = self.rcnn.rpn_head.predict(features, _samples(canvas))
        rois = bbox2roi([each.bboxes for each in proposals])
        extractor, head = self.rcnn.roi_head.bbox_roi_extractor, self.rcnn.roi_head.bbox_head
        hidden = extractor(features[: extractor.num_inputs], rois).flatten(1)
        for layer in head.shared_fcs:
            hidden = layer(hidden).relu()
        with torch.no_grad():
            confidence = 1 - head.fc_cls(hidden).softmax(1)[:, -1]
            boxes = head.bbox_coder.decode(rois[:, 1:], head.fc_reg(hidden), canvas.shape[-2:])
        counts = [len(each) for each in proposals]

        def by_canvas(values: Tensor) -> Tensor:
            return padded(values.split(counts), self.rcnn.test_cfg.rpn.max_per_img)

        return Regions(
            xyxy=by_canvas(boxes),
            features=by_canvas(hidden),
            valid=by_canvas((boxes[:, 2:] > boxes[:, :2]).all(1)),
            confidence=by_canvas(confidence),
        )

    def losses(self, features: Features, canvas: Tensor, truth: Truth) -> dict[str, Tensor]:
        """Faster R-CNN's four losses, for each canvas's true boxes and labels."""
        samples = _samples(canvas, truth)
        anonymous = _samples(canvas, [(boxes, torch.zeros_like(kinds)) for boxes, kinds in truth])
        first, proposals = self.rcnn.rpn_head.loss_and_predict(
            features, anonymous, proposal_cfg=self.rcnn.train_cfg.rpn_proposal
        )
        second = self.rcnn.roi_head.loss(features, proposals, samples)
        return {
            name.removeprefix("loss_"): torch.stack(loss).sum() if isinstance(loss, list) else loss
            for name, loss in {**first, **second}.items()
            if name.startswith("loss_")
        }

    def detections(self, canvas: Tensor) -> list[InstanceData]:
        """Each canvas's `bboxes`, `labels` and `scores`."""
        features, samples = self.extract(canvas), _samples(canvas)
        proposals = self.rcnn.rpn_head.predict(features, samples)
        return list(self.rcnn.roi_head.predict(features, proposals, samples))


def _samples(canvas: Tensor, truth: Truth | None = None) -> list[DetDataSample]:
    shape = tuple(canvas.shape[-2:])
    samples = [DetDataSample(metainfo={"img_shape": shape, "pad_shape": shape}) for _ in canvas]
    for sample, (boxes, kinds) in zip(samples, truth or (), strict=False):
        sample.gt_instances = InstanceData(bboxes=boxes, labels=kinds).to(canvas.device)
    return samples
