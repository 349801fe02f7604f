"""What the metrics that several games share read of an episode.

These metrics never ask which game an episode is from. Any game can use one of them: give its
episodes the members that the metric reads, and name it in the game's `defaults["shared_metrics"]`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image
    from torch import Tensor

    from ..interfaces.metric import ScoredRun
    from ..interfaces.suite import Item


class SketchEpisode(Protocol):
    """An episode that ends in a sketch of an image, as `cost` and `recognition` read it."""

    @property
    def sample(self) -> Item:
        """The item that was played."""

    @property
    def size(self) -> tuple[int, int]:
        """The canvas's (height, width)."""

    @property
    def spent(self) -> int:
        """The cost of all its messages, in pixels."""

    def canvas(self) -> NDArray[np.float32]:
        """Return the final sketch [H,W], from 0 to 1, where 1 is white."""

    def image(self) -> Image:
        """Return the image that the sender saw."""

    def lineup(self, count: int, /) -> Sequence[Image]:
        """Return the distractors: the other images of its image's `kit.block_of` this size."""


class SentMessage(Protocol):
    """A message in any medium, such as a `kit.SparseInk`, `kit.SentStrokes` or `kit.SentBoxes`."""

    @property
    def bits(self) -> int:
        """The size of a lossless encoding of it."""


class MessageEpisode(Protocol):
    """An episode that lists its messages, as `bits` reads it."""

    def messages(self) -> Iterable[SentMessage]:
        """Return every message, in both directions."""

    def drawings(self) -> Iterable[SentMessage]:
        """Return the sender's messages alone. Only `nothing-sent` reads this."""


class QuestionEpisode(Protocol):
    """An episode of one or more questions, as `accuracy`, `in-boxes` and `box-area` read it."""

    @property
    def scores(self) -> Sequence[float]:
        """The score of each question's last answer, from 0 to 1."""

    @property
    def unanswered(self) -> int:
        """How many of the last answers are blank."""

    @property
    def answer_type(self) -> str | None:
        """The category under which its accuracy is also reported, if it has one."""

    @property
    def size(self) -> tuple[int, int]:
        """The canvas's (height, width)."""

    def follow_ups(self) -> Iterable[tuple[Sequence[Sequence[int]], NDArray[np.int32]]]:
        """Return the requested boxes and the sent pixels of each drawing after a canvas's first.

        A box is (left, top, right, bottom, weight), and a pixel is its index in reading order.
        """


class ListeningGame(Protocol):
    """A `GameSpec` that can show its listening agent other sketches, for `positive-listening`."""

    def score_sketches(
        self, episodes: Sequence[SketchEpisode], canvas: Tensor, run: ScoredRun, /
    ) -> Tensor:
        """Return each episode's score [B], from 0 to 1, had its last round shown canvas[B,1,H,W].

        The agent is `run.member(seat)`, and is asked afresh, with no state.
        """
