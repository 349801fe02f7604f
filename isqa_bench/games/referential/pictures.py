"""What the game is played about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from PIL.Image import Image

SIZE = 128  # of the suite `referential`'s pictures


@dataclass(frozen=True)
class Picture:
    """A picture's unique `id`, its class as `label`, and the `group` of that class, if any."""

    id: str
    label: str = ""
    group: str = ""


class PictureSuite(Protocol):
    """A `Suite` for this game. Each of its pictures is the target of one game."""

    def samples(self, limit: int | None, /) -> Sequence[Picture]:
        """The first `limit` pictures of a fixed order. Candidates come from all of them."""

    def image(self, picture: Picture, /) -> "Image":
        """In RGB. All of a suite's pictures have one size."""
