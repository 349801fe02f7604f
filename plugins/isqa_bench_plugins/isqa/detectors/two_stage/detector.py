"""Regions from any two-stage detector: what its last box head classifies."""

from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError, Regions
from isqa_bench_plugins.common.tensors import padded

from .loading import build_model, load_checkpoint


class _Classified(Exception):
    """Ends a prediction once the regions are known, before any suppression or mask."""


class TwoStage(nn.Module):
    """The canvas is enlarged `scale` times, and prepared as the config prepares a photo."""

    def __init__(self, config: str, checkpoint: str, regions: int, scale: float) -> None:
        super().__init__()
        if type(regions) is not int or regions < 1:
            raise InputError(f"detector.regions must be a whole number from 1, not {regions}.")
        if type(scale) not in (int, float) or not scale > 0:
            raise InputError(f"detector.scale must be a number above 0, not {scale}.")
        self.count, self.scale = regions, scale
        self.rcnn = build_model(str(config), regions)
        load_checkpoint(self.rcnn, str(checkpoint))
        if not hasattr(_last(self.rcnn.roi_head.bbox_head), "fc_cls"):
            raise InputError(f"{config}: its box head has no classifier fc_cls to take input from.")

    def detect(self, canvas: Tensor) -> Regions:
        height, width = canvas.shape[-2:]
        rois, features, logits = self._classify(canvas)
        xyxy = (rois[:, 1:] / self.scale).clamp_min(0)
        xyxy = xyxy.minimum(xyxy.new_tensor([width, height, width, height]))
        if getattr(_last(self.rcnn.roi_head.bbox_head).loss_cls, "use_sigmoid", False):
            confidence = logits.sigmoid().amax(1)
        else:
            confidence = 1 - logits.softmax(1)[:, -1]
        order = confidence.argsort(descending=True, stable=True)
        kept = [order[rois[order, 0] == row][: self.count] for row in range(len(canvas))]
        valid = (xyxy[:, 2:] > xyxy[:, :2]).all(1)
        found = {"xyxy": xyxy, "features": features, "valid": valid, "confidence": confidence}
        return Regions(
            **{name: padded([all[own] for own in kept], self.count) for name, all in found.items()}
        )

    def _classify(self, canvas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """rois[N,5] with each one's image first, and the classifier's input and output."""
        heads, seen = self.rcnn.roi_head, {}

        def pooling(module: nn.Module, inputs: tuple[Any, ...]) -> None:
            seen["rois"] = inputs[1].detach()

        def classifying(module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
            seen.update(features=inputs[0].flatten(0, -2), logits=output.detach().flatten(0, -2))
            raise _Classified

        batch = self._prepare(canvas)
        maps = self.rcnn.extract_feat(batch["inputs"])
        with torch.no_grad():
            proposals = self.rcnn.rpn_head.predict(maps, batch["data_samples"], rescale=False)
        with ExitStack() as hooks, suppress(_Classified):
            hooks.enter_context(_last(heads.bbox_roi_extractor).register_forward_pre_hook(pooling))
            hooks.enter_context(_last(heads.bbox_head).fc_cls.register_forward_hook(classifying))
            heads.predict(maps, proposals, batch["data_samples"], rescale=False)
        if "features" not in seen:  # no canvas had a proposal
            classifier = _last(heads.bbox_head).fc_cls
            sizes = (5, classifier.in_features, classifier.out_features)
            seen = dict(
                zip(
                    ("rois", "features", "logits"),
                    (canvas.new_zeros(0, n) for n in sizes),
                    strict=True,
                )
            )
        return seen["rois"], seen["features"], seen["logits"]

    def _prepare(self, canvas: Tensor) -> Any:
        from mmdet.structures import DetDataSample

        if self.scale != 1:
            canvas = functional.interpolate(canvas, scale_factor=self.scale, mode="bilinear")
        first = next(each for each in self.rcnn.backbone.modules() if isinstance(each, nn.Conv2d))
        shape = tuple(canvas.shape[-2:])
        facts = {"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}
        inputs = {
            "inputs": list(255 * canvas.expand(-1, first.in_channels, -1, -1)),
            "data_samples": [DetDataSample(metainfo=facts) for _ in canvas],
        }
        return self.rcnn.data_preprocessor.to(canvas.device)(inputs, False)


def _last(stages: nn.Module) -> Any:
    """A cascade has a list, where other detectors have one module."""
    return stages[-1] if isinstance(stages, nn.ModuleList) else stages
