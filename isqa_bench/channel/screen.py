"""What the messages so far have put in front of a batch's receivers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .batches import images_to_tensor
from .ink import add_ink, deliver
from .rules import READS_COLOUR, ceiling_of, level_of, strokes_per_round
from .transcript import LEVELS, stretch
from .transmission import (
    Delivery,
    SenderMove,
    Terms,
    draw_within_bits,
    estimated_pixels,
    transmit,
)
from .views import SenderView, sender_view


class Screen:
    """Each episode's ink, its latest image and its latest text. Ink adds up, and the others do not.

    Attributes:
        sent: All the ink [B,1,H,W] as it was sent.
        noisy: All the ink after the noise. Without noise, it is the same tensor.
        texts: The latest text of each episode, or "".
    """

    def __init__(self, images: Tensor, reads: Collection[str] = ()) -> None:
        self.sent = self.noisy = images.new_zeros(len(images), 1, *images.shape[-2:])
        self.texts, self.colour = [""] * len(images), READS_COLOUR in reads
        self._pictures: NDArray[np.uint8] | None = None

    def add(self, delivery: Delivery, rows: Sequence[int], sources: Sequence[int] = ()) -> None:
        """Show a delivery to the episodes in `rows`. `sources` are their rows in it, if not all."""
        index = torch.tensor(rows, dtype=torch.long, device=self.sent.device)

        def with_ink(old: Tensor, new: Tensor) -> Tensor:
            new = new[list(sources)] if sources else new
            return old.index_copy(0, index, add_ink(old.index_select(0, index), new))

        is_clean = self.noisy is self.sent and delivery.noisy is delivery.ink
        self.sent = with_ink(self.sent, delivery.ink)
        self.noisy = self.sent if is_clean else with_ink(self.noisy, delivery.noisy)
        for row, source in zip(rows, sources or range(len(rows)), strict=True):
            if message := delivery.messages[source]:
                if message.text is not None:
                    self.texts[row] = message.text
                elif message.picture is not None:
                    self._show_picture(row, message.picture)

    def canvas(self, ink: Tensor) -> Tensor:
        """Return the canvases with this ink over any images: [B,1,H,W], or [B,3,H,W] in colour."""
        if self._pictures is None:
            return 1 - ink
        return torch.minimum(1 - ink, images_to_tensor(self._pictures, ink.device))

    def _show_picture(self, row: int, picture: NDArray[np.uint8]) -> None:
        count, _, height, width = self.sent.shape
        if self._pictures is None:
            shape = count, height, width, 3 if self.colour else 1
            self._pictures = np.full(shape, LEVELS, np.uint8)
        self._pictures[row] = stretch(picture, (height, width), self.colour)


@dataclass(frozen=True)
class _OneRound:
    """The rules of a single message."""

    binary: bool
    max_bits: int | None = None
    budget: float | None = None
    shift: int = 0
    noise: float = 0


@torch.no_grad()
def received_canvases(
    draw: Callable[[SenderView], SenderMove],
    images: Tensor,
    max_bits: Sequence[int] = (),
    *,
    budgets: Sequence[float] = (),
    binary: bool = False,
    colour: bool = False,
    seed: int = 0,
) -> Tensor:
    """Return what a receiver sees of images[B,3,H,W], after one round of a sender's `draw`.

    Each image has its own budget: in `max_bits`, or as a share of its pixels in `budgets`. The
    canvases are [B,1,H,W], or [B,3,H,W] with `colour`. A recipe calls this to train a receiver on
    any sender's messages.
    """
    rules = [_OneRound(binary, max_bits=bits) for bits in max_bits]
    rules += [_OneRound(binary, budget=budget) for budget in budgets]
    screen = Screen(images, {READS_COLOUR} if colour else ())
    view, pixels = sender_view(images, 0, seed), screen.sent[0].numel()
    ceilings = view.allowance.new_tensor([ceiling_of(row, Fraction(1), pixels) for row in rules])
    view = replace(
        view,
        allowance=ceilings,
        level=images.new_tensor([float(level_of(row, Fraction(1), pixels)) for row in rules]),
        seed=view.seed + torch.arange(len(images), device=images.device),
        colour=colour,
    )
    if max_bits:
        allowance = estimated_pixels(ceilings, rules, screen.sent)
        strokes = strokes_per_round(max(max_bits), 1)
        view = replace(view, allowance=allowance, bits=ceilings, strokes=strokes)
    move = draw_within_bits(draw, view, binary)
    terms = Terms(rules=rules, allowance=ceilings, seeds=view.seed.tolist)
    screen.add(transmit(move, screen.sent, terms), range(len(images)))
    canvas = screen.canvas(deliver(screen.noisy, rules, view.seed.tolist()))
    return canvas.expand(-1, 3 if colour else 1, -1, -1)
