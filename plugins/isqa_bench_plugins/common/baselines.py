"""The baseline senders, which have no network, and the base class of line-drawing senders."""

from abc import abstractmethod

import torch
from torch import Tensor

from isqa_bench import Drawing, SenderView
from isqa_bench.kit import DenseSender, line_drawing, select_pixels

from .tensors import seeded_uniform

_VISIBLE_INK = 0.1  # fainter ink is noise from the line filter


class LineDrawingSender(DenseSender):
    """A sender whose drawing, before pixel selection, is the same at every budget."""

    @abstractmethod
    def encode_image(self, image: Tensor) -> Tensor:
        """Return the whole drawing of image[B,3,H,W], as ink [B,1,H,W]."""

    def prepare(self, image: Tensor, level: Tensor, ink: Tensor | None = None) -> Tensor:
        return self.encode_image(image) if ink is None else ink


class Edges(LineDrawingSender):
    """Sends the darkest pixels of the classical line drawing."""

    def encode_image(self, image: Tensor) -> Tensor:
        return line_drawing(image)

    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        # Under 1% of these grey levels tie. Reordering the ties would need a new version.
        ink = select_pixels(ink, view.allowance, view.sent, view.requests, scatter_ties=False)
        return Drawing(ink=ink)


class RandomPixels(Edges):
    """Sends visible pixels of the line drawing at random, to show what ranking them is worth."""

    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        priority = (1 + seeded_uniform(view.seed, ink.shape[1:])) / 2 * (ink >= _VISIBLE_INK)
        chosen = select_pixels(priority, view.allowance, view.sent, view.requests) > 0
        return Drawing(ink=ink * chosen)


class Blank:
    """Draws nothing, to show how well the receiver does without a sketch."""

    def draw(self, view: SenderView) -> Drawing:
        return Drawing(ink=torch.zeros_like(view.sent))
