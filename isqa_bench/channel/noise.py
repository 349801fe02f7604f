"""The rule `noise`, which drops and adds ink, or jitters strokes. Gradients pass through both."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

_JITTER = 0.1  # The standard deviation of a point's offset at noise 1, as a share of the canvas.


def noisy_ink(ink: Tensor, noise: Sequence[float], seeds: Sequence[int]) -> Tensor:
    """Return ink[B,1,H,W] with each inked pixel dropped with the probability noise[B].

    About as many are added at random places, with levels drawn from the drawing's own.
    """
    levels = ink.detach().flatten(1).cpu().numpy()
    kept, added = np.ones_like(levels), np.zeros_like(levels)
    for row, (probability, seed) in enumerate(zip(noise, seeds, strict=True)):
        rng, inked = np.random.default_rng(seed), np.flatnonzero(levels[row])
        kept[row] = rng.random(levels.shape[1]) >= probability
        sources = inked[rng.random(len(inked)) < probability]
        added[row, rng.integers(levels.shape[1], size=len(sources))] = levels[row, sources]
    kept_mask, added_ink = (torch.from_numpy(part).to(ink).view_as(ink) for part in (kept, added))
    remaining = ink * kept_mask
    return torch.where(added_ink > remaining, added_ink, remaining)


def noisy_points(
    points: Tensor, used: Tensor, noise: Sequence[float], seeds: Sequence[int]
) -> Tensor:
    """Return points[B,S,P,2], each moved by a Gaussian offset that grows with noise[B]."""
    offsets, is_used = np.zeros(points.shape, np.float32), used.cpu().numpy()
    for row, (strength, seed) in enumerate(zip(noise, seeds, strict=True)):
        shape = is_used[row].sum(), *points.shape[2:]
        offsets[row, is_used[row]] = np.random.default_rng(seed).normal(
            0, _JITTER * strength, shape
        )
    return (points + torch.from_numpy(offsets).to(points)).clamp(0, 1)
