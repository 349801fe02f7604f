"""What an episode's stored messages add up to: the receiver's view, and the sender's files."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from isqa_bench_registry.errors import NotApplicable

from .transcript import LEVELS, Canvas, SparseInk, Transmission, render_canvas, stretch


class SenderTurn(Protocol):
    """The sender's part of one round."""

    @property
    def delivered(self) -> SparseInk:
        """The ink that arrived."""

    @property
    def message(self) -> Transmission | None:
        """The message as it was sent, unless the game's other fields say all about it."""


class MessageHistory(ABC):
    """The base of an episode that has a canvas `size`, and `turns` with a sender's messages."""

    size: tuple[int, int]

    @property
    @abstractmethod
    def sender_turns(self) -> Sequence[SenderTurn]:
        """The sender's part of each round."""

    @property
    def is_sketch(self) -> bool:
        """Whether only pixels and strokes were sent, so that pixel costs and judges apply."""
        return all(message.is_ink for message in self.transmissions())

    def transmissions(self, round: int | None = None) -> list[Transmission]:
        """Return the messages up to a round, by default the last."""
        return [turn.message for turn in self.sender_turns[:round] if turn.message]

    def canvas(self, round: int | None = None) -> Canvas:
        """Return the canvas [H,W] after a round, by default the last, in grey. 1 is white."""
        return self._render(round, colour=False)[..., 0]

    def picture(self, round: int | None = None) -> Image.Image:
        """Return the canvas after a round as a Pillow image, in colour if an image was sent."""
        levels = (self._render(round, colour=True) * LEVELS).round().astype(np.uint8)
        return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)

    def text(self, round: int | None = None) -> str:
        """Return the latest text that was sent up to a round, or "" if there is none."""
        texts = (message.text for message in reversed(self.transmissions(round)))
        return next((text for text in texts if text is not None), "")

    def svg(self) -> str | None:
        """Return the strokes that were sent as an SVG document, or None if there were none."""
        if not (rounds := self._strokes_by_round()):
            return None
        import torch

        from .strokes import strokes_svg

        strokes = [points for levels in rounds for points in torch.tensor(levels) / LEVELS]
        return strokes_svg(strokes, self.size)

    def originals(self) -> dict[str, bytes]:
        """Return the files that the sender gave, by suffix. All but the last name their round.

        If the referee trimmed an SVG, ".sent.svg" holds the strokes that it let through.
        """
        messages = (turn.message for turn in self.sender_turns)
        sent = [(round, file) for round, file in enumerate(messages, 1) if file and file.original]
        earlier = {f".round{round}{file.suffix}": file.original for round, file in sent[:-1]}
        files = earlier | {file.suffix: file.original for _, file in sent[-1:]}
        if any(self._was_trimmed(file) for _, file in sent):
            files[".sent.svg"] = (self.svg() or "").encode()
        return files

    def _was_trimmed(self, message: Transmission) -> bool:
        if message.kind != "svg" or message.strokes is None:
            return False
        from .flatten import svg_strokes

        return len(svg_strokes(message.original, self.size)) > len(message.strokes)

    def _strokes_by_round(self) -> list[NDArray[np.uint8]]:
        strokes = (message.strokes for message in self.transmissions())
        return [points for points in strokes if points is not None]

    def _render(self, round: int | None, colour: bool) -> Canvas:
        drawings = (turn.delivered for turn in self.sender_turns[:round])
        canvas = render_canvas(drawings, self.size)[..., None]
        for message in reversed(self.transmissions(round)):
            if message.picture is not None:
                image = stretch(message.picture, self.size, colour).astype(np.float32) / LEVELS
                return np.minimum(canvas, image)
        return canvas


def require_sketches(episodes: Iterable[object]) -> None:
    """Make the calling metric null for a run in which images or text were sent."""
    if not all(getattr(episode, "is_sketch", True) for episode in episodes):
        raise NotApplicable("it applies to pixels and strokes, not to images or text")


def shown_canvas(episode: MessageHistory, round: int | None = None) -> Image.Image:
    """Return the canvas after a round for a person to look at, with any text written on it."""
    picture = episode.picture(round)
    if text := episode.text(round):
        lines = textwrap.fill(
            text, max(8, picture.width // 6), max_lines=max(1, picture.height // 14)
        )
        ImageDraw.Draw(picture).multiline_text((3, 3), lines, "black", font_size=10, spacing=2)
    return picture
