"""The words of the questions of `scenes`."""

import random

from .._shared.tokens import tokenize
from .batches import train_scenes
from .questions import ask


def vocabulary(rng: random.Random) -> list[str]:
    """The words of 10,000 questions."""
    scenes = rng.choices(train_scenes(rng, 1000), k=10_000)
    return sorted({word for scene in scenes for word in tokenize(ask(scene, rng).text)})
