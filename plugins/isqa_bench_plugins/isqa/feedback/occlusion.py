"""Take one thing away at a time, and ask for what the answer missed most."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from isqa_bench import FeedbackView, Regions
from isqa_bench_plugins.common.grid import grid_boxes

from .pointer import Pointer, Scored, whole

_MOST_REGIONS = 100  # each costs a pass, so more than this are dropped a grid cell at a time


class Occlusion(Pointer):
    """Drops regions and rescores. For a receiver that cannot, it whitens the cells of a grid."""

    def __init__(self, boxes: int, grid: int, stop_above: float | None = None) -> None:
        super().__init__(boxes, stop_above)
        self.grid = whole("grid", grid)

    def score(self, view: FeedbackView) -> Scored:
        regions, cells = view.reading.regions, grid_boxes(view.canvas, self.grid)
        if regions is None or view.rescore is None:
            return cells, torch.stack([_whiten(view, *cell) for cell in cells[0].tolist()], 1)
        count = regions.valid.shape[1]
        if count <= _MOST_REGIONS:
            alone = torch.eye(count, dtype=torch.bool, device=cells.device)
            return regions.xyxy, _drop(view.rescore, regions, alone[:, None])
        centres = (regions.xyxy[..., :2] + regions.xyxy[..., 2:]) / 2
        inside = [((centres >= box[:2]) & (centres < box[2:])).all(-1) for box in cells[0]]
        return cells, _drop(view.rescore, regions, torch.stack(inside))


def _drop(rescore: Callable[[Regions], Tensor], regions: Regions, groups: Tensor) -> Tensor:
    """How far [B,G] the top answer's log-probability falls without each of groups[G,B,R]."""
    best, answer = rescore(regions).max(1, keepdim=True)
    without = [rescore(replace(regions, valid=regions.valid & ~each)) for each in groups]
    fall = best - torch.cat([each.gather(1, answer) for each in without], 1)
    return fall * (groups & regions.valid).any(-1).T


def _whiten(view: FeedbackView, left: int, top: int, right: int, bottom: int) -> Tensor:
    """1 where the answer changes without a cell's ink, or with logits how far it falls."""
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
