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
from isqa_bench_plugins.isqa.datasets.details.world import CARDS, cards_of, lay_out
from isqa_bench_plugins.isqa.datasets.scenes.suite import as_sample


class Pinboards:
    """The endless series of pinboards of `details`, as a `GroupSuite`."""

    max_receivers = CARDS  # under `about=others`, each asks about a different card

    def __init__(self, source: Source) -> None:
        self.details = Details(source)
        self.split, self.choices = self.details.split, self.details.choices

    @cached_property
    def digest(self) -> str:
        first = self.samples(1)[0]
        texts = [
            sample.question
            for about in ("same", "others")
            for sample in self.questions(first, Rules(budget=1, about=about))
        ]
        return hashlib.sha256(f"{self.details.digest}{texts}".encode()).hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        if limit is None:
            raise InputError("the group suite has no end: give --limit.")
        return [Picture(scene.id) for scene in islice(self.details.scenes(), limit)]

    def image(self, image_id: str) -> Image:
        return self.details.image(image_id)

    def block_of(self, picture: Picture, size: int) -> list[Picture]:
        """Return the picture's block, when the series is cut into blocks of this size."""
        series, _, number = picture.id.rpartition("-")
        first = int(number) // size * size
        return [Picture(f"{series}-{index}") for index in range(first, first + size)]

    def questions(self, picture: Picture, rules: Rules) -> list[Sample]:
        """Return a question for each receiver. `same` and `others` differ only in the cards."""
        scene = lay_out(picture.id)
        if rules.about == "any":
            return self.details.samples_of(scene, rules.receivers)
        rng = random.Random(f"group/{scene.id}")
        cards = rng.sample(cards_of(scene), rules.receivers)
        if rules.about == "same":
            cards = [cards[0]] * rules.receivers
        random_questions = (ask(scene, rng) for _ in count())
        samples = []
        for number, card in enumerate(cards, start=1):
            about_card = (question for question in random_questions if question.relevant == (card,))
            samples.append(as_sample(scene, number, next(about_card)))
        return samples
