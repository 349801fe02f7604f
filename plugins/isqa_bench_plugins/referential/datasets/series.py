"""The generated suite `conventions`. Any change to its trials is a new version of the suite.

A pair's repeated targets are four poses of one piece of clip art, and its controls four of another.
"""

import hashlib
import random
from collections.abc import Sequence

from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.referential import Picture, Rules, Step, Trial

from .classes import GROUP_OF
from .generated import Generated

_MOST_CANDIDATES = 20


def shuffled_trial(target: Picture, pictures: Sequence[Picture], pair: str, number: int) -> Trial:
    """Return a pair's trial of this number, with its candidates in an order of its own."""
    candidates = random.Random(f"candidates/{pair}/{number}").sample(pictures, len(pictures))
    answer = candidates.index(target)
    return Trial(sample=target, candidates=tuple(candidates), answer=answer, gallery=pair)


class GeneratedSeries:
    """Pairs that each have pictures of their own, in the design of Hawkins et al. (2023)."""

    def __init__(self, split: str | None, seed: int) -> None:
        self._pictures = Generated(split, seed)
        self.split = self._pictures.split
        self.digest = hashlib.sha256(f"conventions/{self._pictures.digest}".encode()).hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        return self._pictures.samples(limit)

    def image(self, picture: Picture) -> Image:
        return self._pictures.image(picture)

    def series(self, pair: Picture, rules: Rules) -> list[Step]:
        if rules.candidates > _MOST_CANDIDATES:
            raise InputError(f"conventions takes at most {_MOST_CANDIDATES} candidates.")
        rng, count = random.Random(f"series/{pair.id}"), rules.repetitions
        assert count
        relatives = [name for name in self._pictures.classes if GROUP_OF[name] == pair.group]
        other = rng.choice([name for name in relatives if name != pair.label])
        repeated, controls = (
            [Picture(f"{pair.id}/{label}-{n}", label, pair.group) for n in range(rules.candidates)]
            for label in (pair.label, other)
        )
        steps: list[Step] = []
        for repetition in range(1, count + 1):
            targets = repeated + controls if repetition in (1, count) else repeated
            for target in rng.sample(targets, len(targets)):
                pictures = controls if (is_control := target in controls) else repeated
                trial = shuffled_trial(target, pictures, pair.id, len(steps))
                steps.append(Step(trial=trial, repetition=repetition, is_control=is_control))
        return steps
