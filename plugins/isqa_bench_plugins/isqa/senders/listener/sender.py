"""A sender that re-ranks the pixels of another's drawing, given the boxes and the ink sent."""

import math
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import SENDERS, Drawing, EncodingSender, InputError, SenderView
from isqa_bench.kit import request_map, select_pixels
from isqa_bench_plugins.common.frozen import WithFrozenPart
from isqa_bench_plugins.common.tensors import distinct
from isqa_bench_plugins.isqa.layers import CODE_SIZE, FilmBlock

_CELL = 4  # pixels
_PLANES = 6  # the image's three, the drawing, the ink sent and the boxes
_FREQUENCIES = 6  # the finest tells corners one pixel apart on a picture of 128
_MAX_LOGIT = 10  # above this, float32 could not rank the inks
_INITIAL_BOX_BONUS = 3.0


class Listener(WithFrozenPart):
    """Learns a correction to the ink logits of `base`, a frozen sender with `encode_image`."""

    base: EncodingSender

    def __init__(self, base: str, width: int) -> None:
        sender = SENDERS.build({"type": base})
        if not hasattr(sender, "encode_image"):
            raise InputError(f"base={base}: give a sender with encode_image and prepare.")
        super().__init__(sender)
        self.ear = _Reranker(width)

    def encode_image(self, image: Tensor) -> object:
        return self.base.encode_image(image)

    @torch.no_grad()
    def prepare(self, image: Tensor, level: Tensor, encoded: object = None) -> Tensor:
        return cast(Tensor, self.base.prepare(image, level, encoded))

    def draw(self, view: SenderView) -> Drawing:
        ink = self._prepare_unique(view) if view.prepared is None else view.prepared
        logits = self.ear(view, ink.logit(1e-6))
        # The shift keeps its gradient, or a training could raise all the logits without bound.
        logits = logits - (logits.amax((1, 2, 3), keepdim=True) - _MAX_LOGIT).relu()
        return Drawing(ink=select_pixels(logits.sigmoid(), view.allowance, view.sent))

    def _prepare_unique(self, view: SenderView) -> Tensor:
        """Run `base` once for each image and level, since a training repeats its episodes."""
        unique, index = distinct(torch.cat([view.level[:, None], view.image.flatten(1)], 1))
        return self.prepare(unique[:, 1:].unflatten(1, view.image.shape[1:]), unique[:, 0])[index]


class _Reranker(nn.Module):
    """Corrects ink logits. Untrained, it only adds a bonus inside the boxes, by their weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hear = nn.Sequential(nn.Linear(5 * (1 + 2 * _FREQUENCIES), CODE_SIZE), nn.GELU())
        self.situate = nn.Sequential(nn.Linear(CODE_SIZE + 4, CODE_SIZE), nn.GELU())
        self.see = nn.Conv2d(_PLANES, width, 2 * _CELL, _CELL, _CELL // 2)
        self.blocks = nn.ModuleList(FilmBlock(width, dilation) for dilation in (1, 2, 4))
        self.say = nn.Conv2d(width, _CELL**2 + 1, 1)  # a correction for a cell and for its pixels
        self.lift = nn.Linear(CODE_SIZE, 1)  # the log of a factor on the boxes' bonus
        for parameter in (*self.say.parameters(), *self.lift.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, view: SenderView, logits: Tensor) -> Tensor:
        height, width = logits.shape[-2:]
        boxes = request_map(view.requests, height, width)  # each weight over its area (Eq. 7c, 7d)
        boxes = boxes / boxes.amax((1, 2, 3), keepdim=True).clamp_min(1e-12)
        code = self._context(view)
        planes = torch.cat([2 * view.image - 1, logits / 6, 3 * view.sent.detach(), 2 * boxes], 1)
        features = self.see(functional.pad(planes, (0, -width % _CELL, 0, -height % _CELL)))
        for block in self.blocks:
            features = block(features, code)
        coarse, fine = self.say(features).split([1, _CELL**2], 1)
        change = functional.pixel_shuffle(coarse + fine, _CELL)[..., :height, :width]
        return logits + change + boxes * _INITIAL_BOX_BONUS * self.lift(code).exp()[..., None, None]

    def _context(self, view: SenderView) -> Tensor:
        """Embed the budget, the round, and Fourier features of each box's corners and weight."""
        request, side = view.requests, max(view.image.shape[-2:])
        numbers = torch.cat([request.xyxy / side, request.weight[..., None]], -1)
        angles = numbers[..., None] * math.pi * 2 ** torch.arange(_FREQUENCIES).to(numbers)
        fourier = torch.cat([numbers, angles.sin().flatten(2), angles.cos().flatten(2)], -1)
        boxes = (self.hear(fourier) * (request.weight > 0)[..., None]).sum(1)
        share = view.allowance.clamp_min(1) / view.sent[0].numel()
        is_first = torch.full_like(share, view.round == 1)
        is_last = torch.full_like(share, view.round == view.rounds)
        terms = torch.stack([view.level.log() + 4, share.log() + 4, is_first, is_last], 1)
        return self.situate(torch.cat([boxes, terms], 1))
