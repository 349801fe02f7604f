"""The sender that simplifies its sketch of a target each time that its partner recognises it."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import draw_strokes
from isqa_bench.referential import Strokes, StrokeView
from isqa_bench_plugins.common.fitted.senders import FittedCurves

from .exemplars import SIDE, ExemplarModel, coarse, shape_of


class _Memory(NamedTuple):
    """The strokes used[B,T,S] in each trial so far, and the shapes [B,T,D] of those sketches."""

    used: Tensor
    shapes: Tensor | None


class AdaptiveSender:
    """Draws curves fitted to the target, and after a right pick fewer of them the next time.

    Args:
        remembers: Whether it uses its history. If not, it draws every target in full.
        pace: The largest share of a sketch's strokes that it drops in one repetition.
        margin: It drops a stroke only while its model of the picker still prefers the target to
            every distractor by this similarity.
    """

    def __init__(self, remembers: bool, pace: float, margin: float) -> None:
        if not 0 <= pace <= 1:
            raise InputError(f"sender.pace={pace} is outside [0, 1].")
        self._remembers, self._pace, self._margin = remembers, pace, margin
        self._curves, self._model = FittedCurves(), ExemplarModel()

    def draw(self, view: StrokeView) -> Strokes:
        # In a series it sends its whole sketch in the first round, so a trial is one memory.
        if view.target_id is None or view.bits is not None:
            return self._curves.draw(view)
        full = self._curves.draw(replace(view, round=1, rounds=1))
        assert full.used is not None
        if view.round > 1 or not self._remembers:
            return replace(full, used=full.used & (view.round == 1))
        if not view.history:
            return replace(full, state=_Memory(full.used[:, None], None))
        shapes = self._model.remembered(view.history, view.state.shapes)
        used, was_right = _last_sketch(view, full.used)
        used = self._simplified(view, full.points, used, was_right, shapes)
        memory = _Memory(torch.cat([view.state.used, used[:, None]], 1), shapes)
        return replace(full, used=used, state=memory)

    def _simplified(
        self,
        view: StrokeView,
        points: Tensor,
        used: Tensor,
        may_drop: Tensor,
        shapes: Tensor | None,
    ) -> Tensor:
        """Drop, one at a time, the strokes without which the target keeps the widest margin."""
        assert view.target_id is not None and view.distractor_ids is not None
        assert view.distractors is not None
        images = torch.cat([view.image[:, None], view.distractors], 1)
        pictures = self._model.of_pictures(images.flatten(0, 1)).unflatten(0, images.shape[:2])
        ids = torch.cat([view.target_id[:, None], view.distractor_ids], 1)
        each = coarse(draw_strokes(points.flatten(0, 1)[:, None], (2 * SIDE, 2 * SIDE)))
        each = each.unflatten(0, used.shape)
        count = used.sum(1)
        quota = (self._pace * count).ceil().minimum(count - 1) * may_drop
        for dropped in range(int(quota.max())):
            ink = each * used[..., None, None]
            without = shape_of((ink.sum(1, keepdim=True) - ink).clamp_min(0))
            scores = self._model.scores(without, pictures, ids, view.history, shapes)
            margins = (scores[..., 0] - scores[..., 1:].amax(2)).masked_fill(~used, -2)
            margin, stroke = margins.max(1, keepdim=True)
            drops = (margin >= self._margin) & (dropped < quota[:, None])
            used = used & ~torch.zeros_like(used).scatter(1, stroke, drops)
        return used


def _last_sketch(view: StrokeView, full: Tensor) -> tuple[Tensor, Tensor]:
    """Return the strokes [B,S] of each target's last sketch, and whether [B] it was recognised."""
    used, was_right = full, torch.zeros_like(full[:, 0])
    for outcome, strokes in zip(view.history, view.state.used.unbind(1), strict=True):
        assert view.target_id is not None
        is_same = outcome.target_id == view.target_id
        used = strokes.where(is_same[:, None], used)
        was_right = outcome.right.where(is_same, was_right)
    return used, was_right
