"""A region proposal network's boxes for a whole batch at once, where mmdet loops over images."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from mmdet.models import RPNHead


@torch.no_grad()
def propose(
    head: "RPNHead", features: Sequence[Tensor], size: Sequence[int]
) -> tuple[Tensor, Tensor]:
    """Return the boxes [B,R,4] of `head.predict` in its order, and which [B,R] are not padding."""
    config = head.test_cfg
    logits, deltas = head(features)
    shapes = [level.shape[-2:] for level in logits]
    anchors = head.prior_generator.grid_priors(shapes, device=features[0].device)
    candidates = []
    for level, (logit, delta, anchor) in enumerate(zip(logits, deltas, anchors, strict=True)):
        score = logit.permute(0, 2, 3, 1).flatten(1).sigmoid()
        score, best = score.sort(descending=True, stable=True)
        score, best = score[:, : config.nms_pre], best[:, : config.nms_pre]
        delta = delta.permute(0, 2, 3, 1).reshape(len(delta), -1, 4)
        delta = delta.take_along_dim(best[..., None], 1)
        box = head.bbox_coder.decode(anchor[best.flatten()], delta.flatten(0, 1), max_shape=size)
        candidates.append((box.view_as(delta), score, torch.full_like(best, level)))
    boxes, scores, levels = (torch.cat(column, 1) for column in zip(*candidates, strict=True))
    large_enough = (boxes[..., 2:] - boxes[..., :2] > config.min_bbox_size).all(-1)
    scores = scores.masked_fill(~large_enough, -1)
    return _batched_nms(boxes, scores, levels, config.nms.iou_threshold, config.max_per_img)


def _batched_nms(
    boxes: Tensor, scores: Tensor, levels: Tensor, max_iou: float, count: int
) -> tuple[Tensor, Tensor]:
    """Keep `count` boxes by non-maximum suppression within each level. A score of -1 is out."""
    left, top, right, bottom = boxes.permute(2, 0, 1).contiguous()
    areas = (right - left) * (bottom - top)
    kept, present = [], []
    for _ in range(count):
        score, best = scores.max(1, keepdim=True)
        across = right.minimum(right.gather(1, best)) - left.maximum(left.gather(1, best))
        down = bottom.minimum(bottom.gather(1, best)) - top.maximum(top.gather(1, best))
        intersection = across.clamp_min(0) * down.clamp_min(0)
        overlaps = intersection / (areas + areas.gather(1, best) - intersection) > max_iou
        scores = scores.masked_fill(overlaps & (levels == levels.gather(1, best)), -1)
        kept.append(best)
        present.append(score >= 0)
    return boxes.take_along_dim(torch.cat(kept, 1)[..., None], 1), torch.cat(present, 1)
