"""An RPN's proposals for a whole batch at once. mmdet's own `predict` loops over the images."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


@torch.no_grad()
def propose(head: Any, features: Sequence[Tensor], size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The boxes [B,R,4] of `head.predict` in its order, and which of them [B,R] are there."""
    settings = head.test_cfg
    logits, deltas = head(features)
    anchors = head.prior_generator.grid_priors(
        [level.shape[-2:] for level in logits], device=features[0].device
    )
    found = []
    for level, (logit, delta, anchor) in enumerate(zip(logits, deltas, anchors, strict=True)):
        score, best = (
            logit.permute(0, 2, 3, 1).flatten(1).sigmoid().sort(descending=True, stable=True)
        )
        score, best = score[:, : settings.nms_pre], best[:, : settings.nms_pre]
        delta = (
            delta.permute(0, 2, 3, 1).reshape(len(delta), -1, 4).take_along_dim(best[..., None], 1)
        )
        box = head.bbox_coder.decode(anchor[best.flatten()], delta.flatten(0, 1), max_shape=size)
        found.append((box.view_as(delta), score, torch.full_like(best, level)))
    boxes, scores, levels = (torch.cat(each, 1) for each in zip(*found, strict=True))
    large = (boxes[..., 2:] - boxes[..., :2] > settings.min_bbox_size).all(-1)
    scores = scores.masked_fill(~large, -1)
    return _suppress(boxes, scores, levels, settings.nms.iou_threshold, settings.max_per_img)


def _suppress(
    boxes: Tensor, scores: Tensor, levels: Tensor, overlap: float, count: int
) -> tuple[Tensor, Tensor]:
    """Greedy suppression within each level, to `count` boxes. A box of score -1 is out."""
    left, top, right, bottom = boxes.permute(2, 0, 1).contiguous()
    areas = (right - left) * (bottom - top)
    kept, there = [], []
    for _ in range(count):
        score, best = scores.max(1, keepdim=True)
        across = right.minimum(right.gather(1, best)) - left.maximum(left.gather(1, best))
        down = bottom.minimum(bottom.gather(1, best)) - top.maximum(top.gather(1, best))
        shared = across.clamp_min(0) * down.clamp_min(0)
        near = shared / (areas + areas.gather(1, best) - shared) > overlap
        scores = scores.masked_fill(near & (levels == levels.gather(1, best)), -1)
        kept.append(best)
        there.append(score >= 0)
    return boxes.take_along_dim(torch.cat(kept, 1)[..., None], 1), torch.cat(there, 1)
