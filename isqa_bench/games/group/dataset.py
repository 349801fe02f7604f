"""The group game's data: pictures that each have a question for every receiver."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol, Self

from PIL.Image import Image

from isqa_bench.interfaces.suite import Dataset, Suite
from isqa_bench_registry.errors import InputError

from ..isqa.dataset import Sample
from .rules import Rules


@dataclass(frozen=True)
class Picture:
    """The item of one episode. Its `id` is also that of its image."""

    id: str


class GroupSuite(Suite, Protocol):
    """A `Suite` for the group game, whose `samples` are `Picture`s."""

    @property
    def max_receivers(self) -> int:
        """The most questions that it can ask about one picture."""

    def image(self, image_id: str, /) -> Image:
        """Return an RGB image, of one size for the whole suite."""

    def questions(self, picture: Picture, rules: Rules, /) -> list[Sample]:
        """Return a question about the picture for each of `rules.receivers`."""

    def block_of(self, picture: Picture, size: int, /) -> list[Picture]:
        """Return the picture's `kit.block_of` this size, from which judges take distractors."""


@dataclass(frozen=True)
class QuestionBatch:
    """A batch's images, and its questions under each set of rules, both by picture id."""

    images: Mapping[str, Image]
    questions: Mapping[Rules, Mapping[str, Sequence[Sample]]]


class GroupDataset(Dataset[Picture]):
    """An opened `GroupSuite`. `image` has a cache, since a judge asks for each many times."""

    def __init__(self, suite: GroupSuite, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self.image = lru_cache(maxsize=256)(suite.image)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Each image's (height, width)."""
        return self.image(self.samples[0].id).size[::-1]

    def under(self, rules: Sequence[Rules]) -> Self:
        """Refuse a group that is larger than the suite has questions for."""
        limit = self.suite.max_receivers
        for run_rules in rules:
            if run_rules.receivers > limit:
                raise InputError(
                    f"rules.receivers must be from 1 to {limit}, not {run_rules.receivers}."
                )
        return self

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> QuestionBatch:
        questions = {
            run_rules: {picture.id: self.suite.questions(picture, run_rules) for picture in items}
            for run_rules in set(rules)
        }
        images = {picture.id: self.suite.image(picture.id) for picture in items}
        return QuestionBatch(images, questions)

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        canvases = (run_rules.for_one_canvas() for run_rules in rules)
        levels = {level for canvas in canvases for level in canvas.levels(math.prod(self.size))}
        return (self.suite.image(picture.id) for picture in items), sorted(levels)
