"""An exemplar model of recognition, which is both the picker and the sender's model of it.

A candidate's exemplars are its own line drawing and the earlier sketches of it. A sketch scores
its similarity to the nearest of those.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.kit import line_drawing
from isqa_bench.referential import Outcome
from isqa_bench_plugins.common.cache import TensorCache

SIDE = 32  # Ink is compared at this size.

# The grid's cells, its reach and its blur. The last two are in units of the ink's radius.
_CELLS, _REACH, _BLUR = 8, 1.5, 0.3


def coarse(ink: Tensor) -> Tensor:
    """Return ink[B,1,H,W] as [B,SIDE,SIDE]."""
    return functional.adaptive_avg_pool2d(ink, SIDE)[:, 0]


def shape_of(ink: Tensor) -> Tensor:
    """Return unit vectors [...,D] for ink[...,SIDE,SIDE], whatever its position and its size."""
    axis = torch.arange(SIDE).to(ink)
    ink = ink / ink.sum((-1, -2), keepdim=True).clamp_min(1e-6)
    profiles = torch.stack([ink.sum(-1), ink.sum(-2)], -2)  # down, and across
    centre = (profiles * axis).sum(-1, keepdim=True)
    radius = ((profiles * (axis - centre) ** 2).sum((-1, -2), keepdim=True) + 1).sqrt()
    cells = torch.linspace(-_REACH, _REACH, _CELLS).to(ink)[:, None]
    offsets = ((axis - centre) / radius)[..., None, :] - cells
    down, across = (-((offsets / _BLUR) ** 2) / 2).exp().unbind(-3)
    density = (down @ ink @ across.mT).flatten(-2)
    return functional.normalize(density - density.mean(-1, keepdim=True), dim=-1)


class ExemplarModel:
    """Scores sketches against candidates."""

    def __init__(self) -> None:
        self.of_pictures = TensorCache(lambda image: shape_of(coarse(line_drawing(image))), 16)

    @staticmethod
    def remembered(history: Sequence[Outcome], known: Tensor | None) -> Tensor | None:
        """Return the shapes [B,T,D] of the earlier sketches, of which `known` are the first."""
        done = [] if known is None else [known]
        new = history[sum(part.shape[1] for part in done) :]
        shapes = done + [
            shape_of(coarse(1 - each.canvas.mean(1, keepdim=True)))[:, None] for each in new
        ]
        return torch.cat(shapes, 1) if shapes else None

    @staticmethod
    def scores(
        sketches: Tensor,
        pictures: Tensor,
        ids: Tensor | None,
        history: Sequence[Outcome],
        earlier: Tensor | None,
    ) -> Tensor:
        """Return the similarity [B,S,K] of the shapes sketches[B,S,D] to each candidate.

        pictures[B,K,D] are the shapes of the candidates, whose numbers are ids[B,K].
        """
        scores = sketches @ pictures.mT
        if earlier is None or ids is None:
            return scores
        targets = torch.stack([outcome.target_id for outcome in history], 1)
        is_exemplar = targets[:, None, None] == ids[:, None, :, None]
        nearest = (sketches @ earlier.mT)[:, :, None].where(is_exemplar, -1).amax(3)
        return scores.maximum(nearest)
