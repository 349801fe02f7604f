"""The edge filter that turns an image into its reference line drawing."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_FINE, _COARSE = 0.5, 1.2  # the two Gaussians' standard deviations, in pixels
_RADIUS = 3
_FLOOR = 0.006  # responses below this are noise, and stay white
_GAIN = 9.0


def line_drawing(image: Tensor) -> Tensor:
    """Return ink [B,1,H,W] along the dark side of every edge of image[B,3,H,W].

    The filter is a difference of Gaussians in each colour channel. Unlike a gradient filter, it
    draws a thin line once.
    """
    padded = functional.pad(image.float().contiguous(), (_RADIUS,) * 4, mode="replicate")
    response = (_blur(padded, _COARSE) - _blur(padded, _FINE)).relu()
    strength = response.square().mean(1, keepdim=True).sqrt()
    return torch.tanh(_GAIN * (strength - _FLOOR).relu())


def _blur(image: Tensor, sigma: float) -> Tensor:
    """Blur by summing shifted copies. A convolution's rounding would depend on the batch."""
    taps = [math.exp(-(step**2) / (2 * sigma**2)) for step in range(-_RADIUS, _RADIUS + 1)]
    for dim in (2, 3):
        length = image.shape[dim] - 2 * _RADIUS
        total = torch.zeros_like(image.narrow(dim, 0, length))
        for shift, tap in enumerate(taps):
            total += image.narrow(dim, shift, length) * (tap / sum(taps))
        image = total
    return image
