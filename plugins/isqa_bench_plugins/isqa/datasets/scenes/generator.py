"""The generator of a synthetic suite, which the suite and the recipes that train on it share."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from PIL.Image import Image

from isqa_bench_plugins.isqa.tokens import tokenize

from .clip_art import KINDS
from .questions import ANSWERS, Question, ask
from .world import Scene, lay_out, render, scene_id


@dataclass(frozen=True, kw_only=True)
class Generator:
    """The functions that lay out, render and ask about the scenes of the suite `name`.

    `kinds` are its object classes. An agent that knows only its questions requires `capability`.
    """

    name: str
    capability: str
    kinds: tuple[str, ...]
    answers: tuple[str, ...]
    lay_out: Callable[[str], Scene]
    render: Callable[[Scene], Image]
    ask: Callable[[Scene, random.Random], Question]

    @property
    def trained_on(self) -> str:
        """The description of the training data for a model card."""
        return f"{self.name} version 1, train split"

    def train_scenes(self, rng: random.Random, count: int) -> list[Scene]:
        """Return random scenes of the train split."""
        return [self.lay_out(scene_id("train", 0, rng.getrandbits(40))) for _ in range(count)]

    def dev_scenes(self, count: int) -> list[Scene]:
        """Return the first scenes of the dev split."""
        return [self.lay_out(scene_id("dev", 0, index)) for index in range(count)]

    def vocabulary(self, rng: random.Random) -> list[str]:
        """Return the words that occur in 10,000 random questions."""
        scenes = rng.choices(self.train_scenes(rng, 1000), k=10_000)
        return sorted({word for scene in scenes for word in tokenize(self.ask(scene, rng).text)})


SCENES = Generator(
    name="scenes",
    capability="scene-questions",
    kinds=KINDS,
    answers=ANSWERS,
    lay_out=lay_out,
    render=render,
    ask=ask,
)
