"""Feedback from standard attribution methods: attention, saliency and occlusion."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from isqa_bench import FeedbackView, Regions
from isqa_bench_plugins.common.tensors import grid_boxes

from .base import (
    ScoredBoxes,
    TopBoxesFeedback,
    attention_of,
    positive_int,
    region_saliency,
    regions_of,
)

# Added to a divisor, as a share of even attention, so that ignored regions do not win by noise.
_ATTENTION_FLOOR = 0.01
_MAX_SINGLE_REGIONS = 100  # each costs a pass, so more than this are dropped a grid cell at a time


class Attention(TopBoxesFeedback):
    """Scores each region by the receiver's attention to it."""

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions = regions_of(view)
        return regions.xyxy, attention_of(view) * regions.valid


class RelativeAttention(TopBoxesFeedback):
    """Scores each region by its attention, divided by its attention under a generic question.

    This cancels what draws attention whatever is asked, as in ViCrop (Zhang et al., 2025).
    """

    def __init__(self, boxes: int, question: str, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.question = question

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions, attention = regions_of(view), attention_of(view)
        if view.reread is None:
            raise ValueError("the receiver cannot be asked another question")
        generic = view.reread(view.canvas, [self.question] * len(attention))
        generic_view = replace(view, reading=generic)
        # The two readings may be padded to different numbers of regions.
        extra = regions.valid.shape[1] - regions_of(generic_view).valid.shape[1]
        xyxy = torch.nn.functional.pad(regions_of(generic_view).xyxy, (0, 0, 0, extra))
        if not torch.allclose(xyxy[regions.valid], regions.xyxy[regions.valid], atol=0.5):
            raise ValueError("the receiver's regions depend on the question")
        usual = torch.nn.functional.pad(attention_of(generic_view), (0, extra))
        floor = _ATTENTION_FLOOR / regions.valid.sum(1, keepdim=True).clamp_min(1)
        return regions.xyxy, attention / (usual + floor) * regions.valid


class Saliency(TopBoxesFeedback):
    """Scores each region by its own gradient's norm, where Grad-CAM (Eq. 7a) sums over regions."""

    def score(self, view: FeedbackView) -> ScoredBoxes:
        return regions_of(view).xyxy, region_saliency(view)


class Occlusion(TopBoxesFeedback):
    """Scores each region by how far the answer's log-probability falls without it.

    If the receiver cannot rescore regions, the cells of a grid are erased from the canvas instead.
    """

    def __init__(self, boxes: int, grid: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.grid = positive_int("grid", grid)

    def score(self, view: FeedbackView) -> ScoredBoxes:
        regions, cells = view.reading.regions, grid_boxes(view.canvas, self.grid)
        if regions is None or view.rescore is None:
            return cells, torch.stack([_erase_cell(view, *cell) for cell in cells[0].tolist()], 1)
        count = regions.valid.shape[1]
        if count <= _MAX_SINGLE_REGIONS:
            singletons = torch.eye(count, dtype=torch.bool, device=cells.device)
            return regions.xyxy, _drop_regions(view.rescore, regions, singletons[:, None])
        centres = (regions.xyxy[..., :2] + regions.xyxy[..., 2:]) / 2
        inside = [((centres >= box[:2]) & (centres < box[2:])).all(-1) for box in cells[0]]
        return cells, _drop_regions(view.rescore, regions, torch.stack(inside))


def _drop_regions(rescore: Callable[[Regions], Tensor], regions: Regions, groups: Tensor) -> Tensor:
    """Return the fall [B,G] in the top answer's log-probability without each of groups[G,B,R]."""
    best, answer = rescore(regions).max(1, keepdim=True)
    occluded = [rescore(replace(regions, valid=regions.valid & ~group)) for group in groups]
    fall = best - torch.cat([log_probs.gather(1, answer) for log_probs in occluded], 1)
    return fall * (groups & regions.valid).any(-1).T


def _erase_cell(view: FeedbackView, left: int, top: int, right: int, bottom: int) -> Tensor:
    """Return the fall [B] in the answer's log-probability without a cell's ink.

    For a receiver with no logits, return 1 where its answer changes and 0 elsewhere.
    """
    assert view.reread is not None
    canvas = view.canvas.clone()
    canvas[..., top:bottom, left:right] = 1
    inked = (canvas != view.canvas).flatten(1).any(1)
    if not inked.any():
        return inked.float()
    before, after = view.reading, view.reread(canvas)
    if before.logits is None or after.logits is None:
        changed = [old != new for old, new in zip(before.answers, after.answers, strict=True)]
        return canvas.new_tensor(changed) * inked
    best, answer = before.logits.log_softmax(1).max(1, keepdim=True)
    return (best - after.logits.log_softmax(1).gather(1, answer))[:, 0] * inked
