"""A sender that draws pen strokes, through the rasteriser that every stroke sender shares."""

from bisect import bisect_right

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isqa_bench import Drawing, SenderView, kit

Stroke = list[tuple[int, int]]  # points (x, y)

_FAINT = 0.15
_STEPS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


class Strokes:
    """A stroke follows a line for at most `length` pixels, and keeps every third as a corner."""

    def __init__(self, length: int) -> None:
        self.length = length

    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        """A sweep calls this once for each image, however many feedbacks it plays."""
        return kit.line_drawing(image)

    def draw(self, view: SenderView) -> Drawing:
        lines = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        # Strokes start where pixel selection would put ink, so in the requested boxes first.
        starts = kit.select_pixels(lines, view.allowance, view.sent, view.requests)
        episodes = zip(
            lines.cpu(), starts.cpu(), view.sent.cpu(), view.allowance.tolist(), strict=True
        )
        return Drawing(ink=torch.stack([self._sketch(*episode) for episode in episodes]))

    def _sketch(self, lines: Tensor, starts: Tensor, sent: Tensor, allowance: int) -> Tensor:
        free = (lines * (sent == 0))[0].numpy()
        size = free.shape
        left = np.pad(free, 1)  # a margin, so that no step leaves the array
        rows, columns = starts[0].numpy().nonzero()
        strokes = []
        for place in np.argsort(-free[rows, columns], kind="stable"):
            if stroke := self._trace(left, int(columns[place]), int(rows[place])):
                strokes.append([*stroke[::3], stroke[-1]])

        def ink(count: int) -> Tensor:
            return kit.rasterize(strokes[:count], size) * (sent == 0)  # old ink is not paid twice

        counts = range(len(strokes) + 1)
        return ink(bisect_right(counts, allowance, key=lambda n: int(ink(n).count_nonzero())) - 1)

    def _trace(self, left: NDArray[np.float32], x: int, y: int) -> Stroke:
        """Walk on to the darkest neighbour, and erase the pixels on the way."""
        stroke: Stroke = []
        while left[y + 1, x + 1] > _FAINT and len(stroke) < self.length:
            stroke.append((x, y))
            left[y + 1, x + 1] = 0
            _, x, y = max((left[y + 1 + dy, x + 1 + dx], x + dx, y + dy) for dx, dy in _STEPS)
        return stroke
