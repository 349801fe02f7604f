"""A suite of the group game, opened for one command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from PIL.Image import Image

from isqa_bench.interfaces.dataset import Dataset

from ..isqa.samples import Sample
from .rules import Rules


@dataclass(frozen=True)
class Picture:
    id: str


class GroupSuite(Protocol):
    """A suite whose pictures each have a question for every receiver."""

    def image(self, image_id: str) -> Image: ...

    def questions(self, picture: Picture, rules: Rules) -> list[Sample]: ...


@dataclass(frozen=True)
class Agenda:
    """For a batch, by picture: its image, and under each set of rules its questions."""

    images: Mapping[str, Image]
    questions: Mapping[Rules, Mapping[str, Sequence[Sample]]]


class Pictures(Dataset[Picture]):
    def __init__(self, suite: GroupSuite, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self.image = lru_cache(maxsize=256)(suite.image)  # a judge asks for each many times

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> Agenda:
        asked = {own: {e.id: self.suite.questions(e, own) for e in items} for own in set(rules)}
        return Agenda({each.id: self.suite.image(each.id) for each in items}, asked)

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        levels = {level for each in rules for level in each.of_a_canvas().levels()}
        return (self.suite.image(each.id) for each in items), sorted(levels)
