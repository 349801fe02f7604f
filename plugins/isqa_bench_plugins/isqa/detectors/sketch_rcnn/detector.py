"""A Faster R-CNN that turns a sketch into the regions that a receiver reads (ISQA's Eq. 6b)."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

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

from .proposals import propose

enable_mmdet()

from mmdet.registry import MODELS  # noqa: E402
from mmdet.structures import DetDataSample  # noqa: E402
from mmdet.structures.bbox import bbox2roi  # noqa: E402

FeatureMaps = tuple[Tensor, ...]
Targets = Sequence[tuple[Tensor, Tensor]]  # each canvas's true boxes [N,4] and labels [N]

_CLASS_EMBEDDING, _ATTRIBUTE_HIDDEN = 256, 512


class SketchRCNN(nn.Module):
    """Wraps the MMDetection config `model`. Gradients reach the canvas, even with frozen weights.

    A canvas is first scaled to `short_side`, but boxes go in and out in the canvas's own pixels.
    With `imagenet` it is normalised for a pretrained backbone; otherwise the input is its ink.
    A backbone of three channels takes RGB images too.

    Under autocast, only the backbone and a C4 model's last stage run in half precision.
    """

    def __init__(
        self,
        model: Mapping[str, object],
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

    def extract(self, canvas: Tensor) -> FeatureMaps:
        """Return the backbone's feature maps, always in float32.

        mmdet casts each RoI's image index to the features' type, and bfloat16 counts only to 256.
        """
        if self.short_side:
            canvas = functional.interpolate(canvas, self._input_size(canvas)[0], mode="bilinear")
        pixels = model_input(canvas, *IMAGENET, None) if self.imagenet else 1 - canvas
        pixels = pixels.expand(-1, self.rcnn.backbone.conv1.in_channels, -1, -1)
        levels = self.rcnn.rpn_head.prior_generator.num_levels
        return tuple(level.float() for level in self.rcnn.extract_feat(pixels)[:levels])

    def regions(self, features: FeatureMaps, canvas: Tensor) -> Regions:
        """Return the refined proposals. Unlike detections, even a blank canvas has them."""
        size, scale = self._input_size(canvas)
        with _in_float32(canvas):
            proposals, present = propose(self.rcnn.rpn_head, features, size)
        rows = torch.arange(len(canvas)).to(proposals)[:, None, None].expand(*present.shape, 1)
        rois = torch.cat([rows, proposals], -1).flatten(0, 1)
        hidden, head = self._roi_features(features, rois), self.rcnn.roi_head.bbox_head
        with torch.no_grad(), _in_float32(canvas):
            probabilities, deltas = head.fc_cls(hidden).softmax(1), head.fc_reg(hidden)
            if not head.reg_class_agnostic:
                best = probabilities[:, :-1].argmax(1)[:, None, None]
                deltas = deltas.unflatten(1, (-1, 4)).take_along_dim(best, 1)[:, 0]
            boxes = head.bbox_coder.decode(rois[:, 1:], deltas, size).view_as(proposals)
            boxes = (boxes / scale).clamp_max(canvas.new_tensor(canvas.shape[:1:-1]).repeat(2))
        return Regions(
            xyxy=boxes * present[..., None],
            features=hidden.unflatten(0, present.shape) * present[..., None],
            valid=(boxes[..., 2:] > boxes[..., :2]).all(-1) & present,
            confidence=(1 - probabilities[:, -1]).view_as(present) * present,
        )

    def losses(self, features: FeatureMaps, canvas: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Return Faster R-CNN's four losses: classification and regression, in both stages."""
        samples = self._samples(canvas, targets)
        class_agnostic = [(boxes, torch.zeros_like(labels)) for boxes, labels in targets]
        with _in_float32(canvas):
            rpn_losses, proposals = self.rcnn.rpn_head.loss_and_predict(
                features, self._samples(canvas, class_agnostic), self.rcnn.train_cfg.rpn_proposal
            )
        with nullcontext() if self.rcnn.roi_head.with_shared_head else _in_float32(canvas):
            roi_losses = self.rcnn.roi_head.loss(features, proposals, samples)
        return {
            name.removeprefix("loss_"): torch.stack(loss).sum() if isinstance(loss, list) else loss
            for name, loss in {**rpn_losses, **roi_losses}.items()
            if name.startswith("loss_")
        }

    def attribute_loss(
        self, features: FeatureMaps, canvas: Tensor, targets: Targets, attributes: Tensor
    ) -> Tensor:
        """Return the attribute head's loss. `attributes[N,A]` has a row for each true box."""
        instances = [sample.gt_instances for sample in self._samples(canvas, targets)]
        annotated = attributes.any(1)
        rois = bbox2roi([objects.bboxes for objects in instances])[annotated]
        labels = torch.cat([objects.labels for objects in instances])[annotated]
        hidden = self._roi_features(features, rois)
        return self.attribute_head(hidden, labels, attributes[annotated])

    def detections(self, canvas: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Return each canvas's boxes, their labels as indices into `classes`, and their scores."""
        features, samples = self.extract(canvas), self._samples(canvas)
        proposals = self.rcnn.rpn_head.predict(features, samples)
        results = self.rcnn.roi_head.predict(features, proposals, samples)
        _, scale = self._input_size(canvas)
        return [(result.bboxes / scale, result.labels, result.scores) for result in results]

    def _roi_features(self, features: FeatureMaps, rois: Tensor) -> Tensor:
        """Return the classifier's input: after the head's layers, or a C4 model's last stage."""
        heads = self.rcnn.roi_head
        hidden = heads.bbox_roi_extractor(features[: heads.bbox_roi_extractor.num_inputs], rois)
        if heads.with_shared_head:
            return heads.shared_head(hidden).float().mean((2, 3))
        hidden = hidden.flatten(1)
        with _in_float32(rois):
            for layer in heads.bbox_head.shared_fcs:
                hidden = layer(hidden).relu()
        return hidden

    def _input_size(self, canvas: Tensor) -> tuple[tuple[int, int], float]:
        """Return the size at which the network sees a canvas, and the scale factor to that size."""
        height, width = canvas.shape[-2:]
        scale = self.short_side / min(height, width) if self.short_side else 1
        return (round(height * scale), round(width * scale)), scale

    def _samples(self, canvas: Tensor, targets: Targets = ()) -> list[DetDataSample]:
        size, scale = self._input_size(canvas)
        samples = [DetDataSample(metainfo={"img_shape": size, "pad_shape": size}) for _ in canvas]
        for sample, (boxes, labels) in zip(samples, targets, strict=False):
            instances = InstanceData(bboxes=boxes * scale, labels=labels)
            sample.gt_instances = instances.to(canvas.device)
        return samples


class AttributeHead(nn.Module):
    """The attribute branch of Anderson et al. (2018), used only as an auxiliary training loss."""

    def __init__(self, width: int, classes: int, attributes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(classes, _CLASS_EMBEDDING)
        self.classify = nn.Sequential(
            nn.Linear(width + _CLASS_EMBEDDING, _ATTRIBUTE_HIDDEN),
            nn.ReLU(),
            nn.Linear(_ATTRIBUTE_HIDDEN, attributes),
        )

    def forward(self, features: Tensor, labels: Tensor, attributes: Tensor) -> Tensor:
        """Return the mean cross-entropy against a uniform target over each box's attributes."""
        logits = self.classify(torch.cat([features, self.embed(labels)], 1))
        target = attributes / attributes.sum(1, keepdim=True)
        return functional.cross_entropy(logits, target, reduction="sum") / max(len(logits), 1)


def _in_float32(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)
