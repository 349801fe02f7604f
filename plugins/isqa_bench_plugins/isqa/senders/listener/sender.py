"""A sender that re-ranks another's drawing, having seen the boxes and what is already sent."""

import math
from collections.abc import Callable
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import SENDERS, Drawing, EncodingSender, InputError, Request, SenderView
from isqa_bench.kit import request_map, select_pixels
from isqa_bench_plugins.common.tensors import distinct
from isqa_bench_plugins.isqa.modulated import CODE, Modulated

_CELL = 4  # pixels
_PLANES = 6  # the image's three, the drawing, the ink sent and the boxes
_FREQUENCIES = 6  # the finest tells corners one pixel apart on a picture of 128
_TOP = 10  # no logit is higher, or single precision could not rank the inks
_FIRST_LIFT = 3.0


class Listener(nn.Module):
    """`base` is a frozen sender with `encode_image` and `prepare`."""

    base: EncodingSender

    def __init__(self, base: str, width: int) -> None:
        super().__init__()
        sender = SENDERS.build({"type": base})
        if not hasattr(sender, "encode_image"):
            raise InputError(f"base={base}: give a sender with encode_image and prepare.")
        # No part of this module, or a training would move its norms' statistics, and store it.
        vars(self)["base"] = sender
        self.ear = _Ear(width)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """How `to` reaches every part."""
        if isinstance(self.base, nn.Module):
            self.base._apply(fn)
        return super()._apply(fn, recurse)

    def encode_image(self, image: Tensor) -> object:
        return self.base.encode_image(image)

    @torch.no_grad()
    def prepare(self, image: Tensor, level: Tensor, encoded: object = None) -> Tensor:
        return cast(Tensor, self.base.prepare(image, level, encoded))

    def draw(self, view: SenderView) -> Drawing:
        ink = self._prepare_distinct(view) if view.prepared is None else view.prepared
        logits = self.ear(view, ink.logit(1e-6))
        # With its gradient: detached, it would let a training raise all the logits without end.
        logits = logits - (logits.amax((1, 2, 3), keepdim=True) - _TOP).relu()
        return Drawing(ink=select_pixels(logits.sigmoid(), view.allowance, view.sent))

    def _prepare_distinct(self, view: SenderView) -> Tensor:
        """A training plays each game several times over."""
        games, index = distinct(torch.cat([view.level[:, None], view.image.flatten(1)], 1))
        return self.prepare(games[:, 1:].unflatten(1, view.image.shape[1:]), games[:, 0])[index]


class _Ear(nn.Module):
    """Untrained, it adds a fixed amount to the logits in the heaviest box, and less in others."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hear = nn.Sequential(nn.Linear(5 * (1 + 2 * _FREQUENCIES), CODE), nn.GELU())
        self.situate = nn.Sequential(nn.Linear(CODE + 4, CODE), nn.GELU())
        self.see = nn.Conv2d(_PLANES, width, 2 * _CELL, _CELL, _CELL // 2)
        self.blocks = nn.ModuleList(Modulated(width, dilation) for dilation in (1, 2, 4))
        self.say = nn.Conv2d(width, _CELL**2 + 1, 1)
        self.lift = nn.Linear(CODE, 1)
        for each in (*self.say.parameters(), *self.lift.parameters()):
            nn.init.zeros_(each)

    def forward(self, view: SenderView, logits: Tensor) -> Tensor:
        height, width = logits.shape[-2:]
        boxes, code = _painted(view.requests, height, width), self._code(view)
        planes = torch.cat([2 * view.image - 1, logits / 6, 3 * view.sent.detach(), 2 * boxes], 1)
        features = self.see(functional.pad(planes, (0, -width % _CELL, 0, -height % _CELL)))
        for block in self.blocks:
            features = block(features, code)
        coarse, fine = self.say(features).split([1, _CELL**2], 1)
        change = functional.pixel_shuffle(coarse + fine, _CELL)[..., :height, :width]
        return logits + change + boxes * _FIRST_LIFT * self.lift(code).exp()[..., None, None]

    def _code(self, view: SenderView) -> Tensor:
        """Each box's five numbers, however they are meant, and how much ink there is."""
        request, side = view.requests, max(view.image.shape[-2:])
        numbers = torch.cat([request.xyxy / side, request.weight[..., None]], -1)
        angles = numbers[..., None] * math.pi * 2 ** torch.arange(_FREQUENCIES).to(numbers)
        waves = torch.cat([numbers, angles.sin().flatten(2), angles.cos().flatten(2)], -1)
        heard = (self.hear(waves) * (request.weight > 0)[..., None]).sum(1)
        share = view.allowance.clamp_min(1) / view.sent[0].numel()
        terms = [view.level.log() + 4, share.log() + 4]
        terms += [torch.full_like(share, e) for e in (view.round == 1, view.round == view.rounds)]
        return self.situate(torch.cat([heard, torch.stack(terms, 1)], 1))


def _painted(request: Request, height: int, width: int) -> Tensor:
    """Eq. 7's map of the boxes [B,1,H,W], with a peak of 1."""
    plane = request_map(request, height, width)
    return plane / plane.amax((1, 2, 3), keepdim=True).clamp_min(1e-12)
