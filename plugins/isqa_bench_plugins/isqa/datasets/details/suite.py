"""The suite `details`."""

import random
from collections.abc import Iterator

from ..scenes.questions import Question
from ..scenes.suite import Generated
from ..scenes.world import Scene
from .questions import DETAILS, FAMILIES, ask


class Details(Generated):
    """Pinboards, each with one question of every family in a shuffled order."""

    generator, per_scene = DETAILS, len(FAMILIES)

    def questions(self, scene: Scene, rng: random.Random) -> Iterator[Question]:
        while True:
            for family in rng.sample(list(FAMILIES), len(FAMILIES)):
                yield ask(scene, rng, family)
