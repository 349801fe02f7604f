"""The messages that agents send, for a batch of B episodes, and the view from which a sender draws.

Ink runs from 0 (none) to 1 (black). Images and canvases run from 0 to 1, and 1 is white.

A message's `state` comes back in the same agent's next view. It is a tensor or a list with one
entry per episode, or a dictionary, tuple or dataclass of those.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor

ContentT = TypeVar("ContentT")


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """The ink[B,1,H,W] to add in this round. Every pixel that is not 0 at 8 bits is charged."""

    ink: Tensor
    state: Any = None


@dataclass(frozen=True, kw_only=True)
class Strokes:
    """The strokes to add in this round, as points[B,S,P,2].

    A point is (x, y), from (0, 0) at the top left to (1, 1), and is rounded to 8 bits. P = 2 points
    make a line, and 3 or 4 a Bézier curve. Where used[B,S] is false, a stroke is not drawn and
    costs nothing.
    """

    points: Tensor
    used: Tensor | None = None
    state: object = None


@dataclass(frozen=True)
class _PerEpisode(Generic[ContentT]):
    """A message with one entry of `contents` for each episode. None sends nothing."""

    contents: Sequence[ContentT | None]
    state: object = None

    def __post_init__(self) -> None:
        if isinstance(self.contents, tuple):  # only a list is split by episode
            object.__setattr__(self, "contents", list(self.contents))


class Svg(_PerEpisode[str | bytes]):
    """An SVG document for each episode. The referee flattens it to strokes, and charges for those.

    Each segment of each shape's outline is one stroke. Colours, widths and fills are not sent.
    An arc becomes one curve for each quarter turn, and points off the page move to its edge.
    """


class Message(_PerEpisode[ContentT]):
    """The base class of a message that replaces the earlier one, and is charged for its encoding.

    To add a kind, subclass it with `encode` and `decode`. The referee charges eight bits for each
    byte of `encode(content)`, and the receiver sees only what `decode` makes of those bytes.

        class Colour(Message):
            @staticmethod
            def encode(content):
                return bytes(content)

            @staticmethod
            def decode(code):
                return PIL.Image.new("RGB", (1, 1), tuple(code))
    """

    suffix: ClassVar[str] = ".bin"

    @staticmethod
    def encode(content: ContentT, /) -> bytes:
        """Return one episode's content as bytes, or raise a `kit.Foul`."""
        raise NotImplementedError("a kind of message needs `encode`")

    @staticmethod
    def decode(code: bytes, /) -> Image | str:
        """Return what the receiver gets: an image, which is stretched to the canvas, or text."""
        raise NotImplementedError("a kind of message needs `decode`")

    @classmethod
    def shorten(cls, content: ContentT, bits: int, /) -> ContentT | None:
        """Return the part of a content that fits in `bits`. One that is still over is a foul."""
        return content

    @classmethod
    def original(cls, content: ContentT, /) -> tuple[str, bytes]:
        """Return the suffix and the bytes of the file that `sketches` and `view` give back."""
        return cls.suffix, cls.encode(content)


class Text(Message[str]):
    """A text for each episode, which costs its length in UTF-8 and is cut to fit the budget."""

    suffix = ".txt"

    @staticmethod
    def encode(content: str, /) -> bytes:
        if not isinstance(content, str):
            raise TypeError(f"a text must be a str, not {type(content).__name__}")
        return content.encode()

    @staticmethod
    def decode(code: bytes, /) -> str:
        return code.decode()

    @classmethod
    def shorten(cls, content: str, bits: int, /) -> str | None:
        return cls.encode(content)[: bits // 8].decode(errors="ignore") or None


@dataclass(frozen=True, kw_only=True)
class Request:
    """A request for more ink in the boxes xyxy[B,K,4], whose corners are half-open and in pixels.

    Only the ratios of an episode's weight[B,K] count, and a box of weight 0 is unused and free.
    The referee rounds the corners outwards to whole pixels. Where stop[B] is true the episode ends
    now, and its boxes are not sent. In training, a feedback also gives log_prob[B], the
    log-probability with which it sampled this request.
    """

    xyxy: Tensor
    weight: Tensor
    stop: Tensor | None = None
    log_prob: Tensor | None = None
    state: Any = None
