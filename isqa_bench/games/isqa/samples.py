"""A question about an image."""

from dataclasses import dataclass
from typing import Literal

Box = tuple[int, int, int, int]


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

    @property
    def unit(self) -> str:
        """The questions about one image are not independent."""
        return self.image_id
