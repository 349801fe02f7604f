"""The baseline senders."""

import torch
from torch import Tensor

from isqa_bench import Drawing, SenderView
from isqa_bench.kit import line_drawing, select_pixels

from ..tensors import seeded_uniform
from ..whole_drawing import WholeDrawing

_VISIBLE = 0.1  # fainter ink is haze


class Edges(WholeDrawing):
    def encode_image(self, image: Tensor) -> Tensor:
        return line_drawing(image)

    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        # Its ink is graded, so under 1% of it ties. The order of those is part of its version.
        given = view.allowance, view.sent, view.requests
        return Drawing(ink=select_pixels(ink, *given, scatter_ties=False))


class RandomPixels(Edges):
    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        lots = (1 + seeded_uniform(view.seed, ink.shape[1:])) / 2 * (ink >= _VISIBLE)
        chosen = select_pixels(lots, view.allowance, view.sent, view.requests) > 0
        return Drawing(ink=ink * chosen)


class Blank:
    def draw(self, view: SenderView) -> Drawing:
        return Drawing(ink=torch.zeros_like(view.sent))
