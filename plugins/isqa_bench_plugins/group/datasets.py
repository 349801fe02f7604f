"""The suite `group`: the pictures of `details`, each with as many questions as the rules need."""

import hashlib
import random
from functools import cached_property
from itertools import count, islice

from PIL.Image import Image

from isqa_bench import InputError, Sample, Source
from isqa_bench.group import Picture, Rules
from isqa_bench_plugins.isqa.datasets.details.questions import ask
from isqa_bench_plugins.isqa.datasets.details.suite import Details
from isqa_bench_plugins.isqa.datasets.details.world import cards_of, lay_out
from isqa_bench_plugins.isqa.datasets.scenes.suite import as_sample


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
