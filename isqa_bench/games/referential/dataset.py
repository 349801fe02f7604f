"""A suite of pictures, opened for one command."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from isqa_bench.interfaces.dataset import Dataset
from isqa_bench_registry.errors import InputError

from .dealing import Deal, Dealer
from .pictures import Picture, PictureSuite
from .rules import Rules

_KEPT = 12_000  # pictures, which at 128 px take 600 MB


@dataclass(frozen=True)
class Hand:
    """For a batch: its deals under each set of rules, and the pixels [H,W,3] of all in them."""

    deals: Mapping[Rules, Mapping[str, Deal]]
    pixels: Mapping[Picture, NDArray[np.uint8]]


class Album(Dataset[Picture]):
    """Candidates come from the whole suite, so a game is the same whatever the limit."""

    def __init__(self, suite: PictureSuite, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self._name, self._dealers = name, dict[Rules, Dealer]()
        self._verified: set[Picture] = set()
        self.pixels = lru_cache(_KEPT)(lambda picture: np.asarray(suite.image(picture)))

    def dealer(self, rules: Rules) -> Dealer:
        """Of the whole suite."""
        if rules not in self._dealers:
            self._dealers[rules] = self._dealing(rules, self.suite.samples(None))
        return self._dealers[rules]

    def under(self, rules: Sequence[Rules]) -> Self:
        first, *others = (self.dealer(each).targets for each in rules)
        if any({*each[: self.limit]} != {*first[: self.limit]} for each in others):
            raise InputError(
                f"{self._name}: these rules play different pictures, since the classes differ in "
                "size. Give each `candidates`, `match` and `distractors` a command of its own."
            )
        fair = copy(self)
        fair.samples = first[: self.limit]
        if not self.limit and (unused := len(self.samples) - len(first)):
            fair.notes = [
                *self.notes,
                f"{unused:,} pictures of the larger classes are left out, so that the candidates "
                "alone say nothing about the target.",
            ]
        return fair

    def training_dealer(self, rules: Rules, rng: random.Random) -> Dealer:
        """Of its own samples in a new order, without any that lack the twin that the rules need."""
        sizes, fewest = (
            Counter(each.label for each in self.samples),
            1 + (rules.match == "different"),
        )
        pictures = [each for each in self.samples if sizes[each.label] >= fewest] or self.samples
        return self._dealing(rules, rng.sample(pictures, len(pictures)))

    def _dealing(self, rules: Rules, pictures: Sequence[Picture]) -> Dealer:
        try:
            return Dealer(rules, pictures)
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from error

    def deal(self, rules: Rules, target: Picture) -> Deal:
        return self.dealer(rules).deal(target, random.Random(f"deal/{target.id}"))

    def verify(self, rules: Rules) -> None:
        """Refuses too few pictures for the rules, and lets the suite look over those in play."""
        dealer = self.dealer(rules)
        if hasattr(self.suite, "verify"):
            galleries = {id(own): own for own in map(dealer.gallery, self.samples)}
            new = {each for own in galleries.values() for each in own} - self._verified
            self.suite.verify([*new], self.pixels)
            self._verified |= new

    def unit(self, item: Picture, rules: Sequence[Rules]) -> str:
        """Its gallery, in which a person could rule out the targets that they have met."""
        return max((self.dealer(each).gallery(item) for each in rules), key=len)[0].id

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> Hand:
        return self.hand({own: [self.deal(own, each) for each in items] for own in set(rules)})

    def hand(self, deals: Mapping[Rules, Sequence[Deal]]) -> Hand:
        needed = {e for own in deals.values() for d in own for e in (d.sample, *d.candidates)}
        by_id = {rules: {each.sample.id: each for each in own} for rules, own in deals.items()}
        return Hand(by_id, {each: self.pixels(each) for each in needed})

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        levels = {float(each.level(n + 1)) for each in rules for n in range(each.rounds)}
        return map(self.image, items), sorted(levels)

    def image(self, picture: Picture) -> Image.Image:
        return Image.fromarray(self.pixels(picture))
