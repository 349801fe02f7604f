"""ISQA's data: a question about an image, and a suite of those that has been opened."""

from dataclasses import dataclass
from typing import Literal

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One question about one image.

    Attributes:
        answers: The true answers.
        answer_type: The category under which accuracy is also reported.
        relevant: The true boxes of the objects that the answer rests on.
        match: How an answer is compared with `answers`: by VQA's official evaluator, or by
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
        """Its cluster in the statistics. The questions about one image are not independent."""
        return self.image_id
