"""Drawing points as single pixels, with gradients for their positions."""

import torch
from torch import Tensor

_SIGMA, _REACH = 0.8, 2  # of the Gaussian whose gradient a point has, in pixels


def pixel_indices(xy: Tensor, height: int, width: int) -> Tensor:
    """Return the index in reading order of the pixel nearest to each point of xy[...,2]."""
    x, y = xy.detach().floor().long().unbind(-1)
    return y.clamp(0, height - 1) * width + x.clamp(0, width - 1)


def stamp(xy: Tensor, ink: Tensor, is_drawn: Tensor, height: int, width: int) -> Tensor:
    """Return canvases of ink [B,1,H,W], with a pixel for each point of xy[B,N,2] that is drawn.

    A pixel has no gradient with respect to its position, so it takes that of a small Gaussian.
    """
    starts = is_drawn.nonzero()[:, 0] * height * width
    points, ink = xy[is_drawn], ink[is_drawn]
    pixels = starts + pixel_indices(points, height, width)
    canvas = ink.new_zeros(len(xy) * height * width).scatter_reduce(0, pixels, ink, "amax")
    if points.requires_grad:
        steps = torch.arange(-_REACH, _REACH + 1).to(points)
        centres = points.detach().floor()[:, None] + torch.cartesian_prod(steps, steps) + 0.5
        blobs = (-(centres - points[:, None]).square().sum(2) / (2 * _SIGMA**2)).exp()
        blobs = (blobs - blobs.detach()) * ink.detach()[:, None]
        around = starts[:, None] + pixel_indices(centres, height, width)
        canvas = canvas.index_put((around,), blobs, accumulate=True)
    return canvas.view(len(xy), 1, height, width)
