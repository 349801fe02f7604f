"""The referential game's data: a suite of pictures, and the trials that are played on them."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from isqa_bench.interfaces.suite import Dataset
from isqa_bench_registry.errors import InputError

from .galleries import Picture, Trial, TrialSampler
from .rules import Rules

_CACHED_PICTURES = 12_000  # At 128 px they take 600 MB.

PixelsByPicture = Mapping[Picture, NDArray[np.uint8]]  # each as [H,W,3]


class PictureSuite(Protocol):
    """A `Suite` for the referential game. Each of its pictures is the target of one episode."""

    def samples(self, limit: int | None, /) -> Sequence[Picture]:
        """Return the first `limit` pictures of a fixed order. Candidates come from all of them."""

    def image(self, picture: Picture, /) -> Image.Image:
        """Return an RGB image, of one size for the whole suite."""


@dataclass(frozen=True)
class TrialBatch:
    """A batch's trials under each set of rules, by target id, and the pixels of their pictures."""

    trials: Mapping[Rules, Mapping[str, Trial]]
    pixels: PixelsByPicture


class ReferentialDataset(Dataset[Picture]):
    """An opened `PictureSuite`, whose `pixels(picture)` loads a picture, with a cache.

    Candidates come from the whole suite, so an episode is the same whatever the limit.
    """

    def __init__(self, suite: PictureSuite, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self._name = name
        self._samplers: dict[Rules, TrialSampler] = {}
        self._verified: set[Picture] = set()
        self.pixels = lru_cache(_CACHED_PICTURES)(lambda picture: np.asarray(suite.image(picture)))

    def under(self, rules: Sequence[Rules]) -> Self:
        """Return a copy whose samples are the first pictures that are in a gallery."""
        targets, *others = (self._sampler(run_rules).targets for run_rules in rules)
        if any(set(other[: self.limit]) != set(targets[: self.limit]) for other in others):
            raise InputError(
                f"{self._name}: these rules play different pictures, since the classes differ in "
                "size. Give each `candidates`, `match` and `distractors` a command of its own."
            )
        balanced = copy(self)
        balanced.samples = targets[: self.limit]
        if not self.limit and (unused := len(self.samples) - len(targets)):
            balanced.notes = [
                *self.notes,
                f"{unused:,} pictures of the larger classes are left out, so that the candidates "
                "alone say nothing about the target.",
            ]
        return balanced

    def verify(self, rules: Rules) -> None:
        """Refuse too few pictures for the rules, and let the suite check those that are in play."""
        sampler = self._sampler(rules)
        if hasattr(self.suite, "verify"):
            galleries = {id(gallery): gallery for gallery in map(sampler.gallery, self.samples)}
            new = set().union(*galleries.values()) - self._verified
            self.suite.verify(list(new), self.pixels)
            self._verified |= new

    def unit(self, item: Picture, rules: Sequence[Rules]) -> str:
        """Return the picture's gallery, in which a person could rule out earlier targets."""
        return max((self._sampler(run_rules).gallery(item) for run_rules in rules), key=len)[0].id

    def trial(self, rules: Rules, target: Picture) -> Trial:
        """Return the target's trial, which depends only on the suite and the rules."""
        return self._sampler(rules).sample(target, random.Random(f"deal/{target.id}"))

    def training_sampler(self, rules: Rules, rng: random.Random) -> TrialSampler:
        """Return new galleries of its samples, without the classes too small for the rules."""
        sizes = Counter(picture.label for picture in self.samples)
        needed = 2 if rules.match == "different" else 1
        usable = [picture for picture in self.samples if sizes[picture.label] >= needed]
        pictures = usable or self.samples  # if none is usable, the sampler's error says why
        return self._new_sampler(rules, rng.sample(pictures, len(pictures)))

    def load_pixels(self, trials: Iterable[Trial]) -> PixelsByPicture:
        """Load the targets and candidates of some trials."""
        pictures = {picture for trial in trials for picture in (trial.sample, *trial.candidates)}
        return {picture: self.pixels(picture) for picture in pictures}

    def image(self, picture: Picture) -> Image.Image:
        """Load one picture."""
        return Image.fromarray(self.pixels(picture))

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> TrialBatch:
        trials = {
            run_rules: {target.id: self.trial(run_rules, target) for target in items}
            for run_rules in set(rules)
        }
        pixels = self.load_pixels(trial for by_id in trials.values() for trial in by_id.values())
        return TrialBatch(trials, pixels)

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        width, height = self.image(items[0]).size
        levels = {
            float(run_rules.level(round, width * height))
            for run_rules in rules
            for round in range(1, run_rules.rounds + 1)
        }
        return map(self.image, items), sorted(levels)

    def _sampler(self, rules: Rules) -> TrialSampler:
        """Return the galleries of the whole suite."""
        if rules not in self._samplers:
            self._samplers[rules] = self._new_sampler(rules, self.suite.samples(None))
        return self._samplers[rules]

    def _new_sampler(self, rules: Rules, pictures: Sequence[Picture]) -> TrialSampler:
        try:
            return TrialSampler(rules, pictures)
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from error
