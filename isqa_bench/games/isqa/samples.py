"""What a suite supplies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[int, int, int, int]


@dataclass(frozen=True, kw_only=True)
class Source:
    """The data that the command line asked for: `--data`, `--split` and the data seed."""

    data: Path | None = None
    split: str | None = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One question about one image. `relevant` holds the true boxes that its answer rests on.

    `match` says how an answer is compared with `answers`: by VQA's official evaluator, or by
    `kit.fair_form`, which suits answers that were not collected for that evaluator.
    """

    id: str
    image_id: str
    question: str
    answers: tuple[str, ...]
    answer_type: str = "other"
    relevant: tuple[Box, ...] = ()
    match: Literal["vqa", "fair"] = "vqa"


class Suite(Protocol):
    """Built as `Suite(source=Source, **params)`.

    It may also have `split` (the one it chose), `notes` (lines for the person running it),
    `reference(image[B,3,H,W]) -> ink`, the drawing that judges compare with, which is
    `kit.line_drawing` if absent, and `objects(image_ids, path)`, the names and boxes of what is in
    each image that has any.
    """

    @property
    def digest(self) -> str:
        """Changes whenever the data's content does, and never with the limit."""

    def samples(self, limit: int | None) -> Sequence[Sample]:
        """The first `limit` questions of a fixed order."""

    def image(self, image_id: str) -> "Image":
        """An RGB image. All of a suite's images have one size. Called from one thread at a time."""
