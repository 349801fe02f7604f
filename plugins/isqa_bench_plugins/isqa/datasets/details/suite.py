"""The `details` suite."""

import random
from collections.abc import Iterator

from ..scenes.questions import Question
from ..scenes.suite import Generated
from ..scenes.world import Scene
from .questions import DETAILS, FAMILIES, ask


class Details(Generated):
    """Each pinboard has one question of each family, in a shuffled order."""

    generator, per_scene = DETAILS, len(FAMILIES)

    def questions(self, scene: Scene, rng: random.Random) -> Iterator[Question]:
        while True:
            for family in rng.sample([*FAMILIES], len(FAMILIES)):
                yield ask(scene, rng, family)
