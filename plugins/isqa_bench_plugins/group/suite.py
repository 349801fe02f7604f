"""The suite `group`: the pictures of `details`, each with as many questions as the rules need."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, islice

from PIL.Image import Image

from isqa_bench import Dataset, InputError, Sample, Source

from ..details.questions import ask
from ..details.suite import Details
from ..details.world import cards_of, lay_out
from ..scenes.suite import as_sample
from .rules import Rules


@dataclass(frozen=True)
class Picture:
    id: str


class Pinboards:
    def __init__(self, source: Source) -> None:
        self.details = Details(source)
        self.split = self.details.split

    @cached_property
    def digest(self) -> str:
        first = self.samples(1)[0]
        asked = [self.questions(first, Rules(budget=1, about=e)) for e in ("same", "others")]
        texts = [each.question for some in asked for each in some]
        return hashlib.sha256(f"{self.details.digest}{texts}".encode()).hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        if limit is None:
            raise InputError("the group suite has no end: give --limit.")
        return [Picture(each.id) for each in islice(self.details.scenes(), limit)]

    def image(self, image_id: str) -> Image:
        return self.details.image(image_id)

    def block_of(self, picture: Picture, size: int) -> list[Picture]:
        """Its own block, when the endless series is cut into blocks of this size."""
        series, _, number = picture.id.rpartition("-")
        first = int(number) // size * size
        return [Picture(f"{series}-{each}") for each in range(first, first + size)]

    def questions(self, picture: Picture, rules: Rules) -> list[Sample]:
        """One for each receiver. `same` and `others` draw alike, but for whose card it is."""
        scene = lay_out(picture.id)
        if rules.about == "any":
            return self.details.samples_of(scene, rules.receivers)
        rng = random.Random(f"group/{scene.id}")
        cards = rng.sample(cards_of(scene), rules.receivers)
        stream = (ask(scene, rng) for _ in count())
        return [
            as_sample(scene, number, next(each for each in stream if each.relevant == (card,)))
            for number, card in enumerate(
                cards if rules.about == "others" else cards[:1] * len(cards), 1
            )
        ]


@dataclass(frozen=True)
class Agenda:
    """For a batch, by picture: its image, and under each set of rules its questions."""

    images: Mapping[str, Image]
    questions: Mapping[Rules, Mapping[str, Sequence[Sample]]]


class Pictures(Dataset[Picture]):
    def __init__(self, suite: Pinboards, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self.image = lru_cache(maxsize=256)(suite.image)  # a judge asks for each many times

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> Agenda:
        asked = {own: {e.id: self.suite.questions(e, own) for e in items} for own in set(rules)}
        return Agenda({each.id: self.suite.image(each.id) for each in items}, asked)

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        levels = {level for each in rules for level in each.of_a_canvas().levels()}
        return (self.suite.image(each.id) for each in items), sorted(levels)
