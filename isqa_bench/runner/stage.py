"""Loaded players on one device, in this process or in a worker's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..games.isqa.episode import Episode
from ..games.isqa.records import to_record
from ..games.isqa.samples import Sample
from ..store.chunks import Record
from .choices import Choice
from .data import as_images
from .devices import watching_memory
from .loading import PLAYERS, load_player
from .plan import Combination
from .play import Batch, Crash

# A combination's place in its sweep, with its new records or the error that ends it.
Outcome = tuple[int, list[Record] | IsqaError]

_ADVICE = "Finished games are kept: give the command again with a lower --batch-size."


class Skipped(IsqaError):
    """No failure: a player that only `all` asked for cannot be had."""


@dataclass(frozen=True)
class Work:
    """Some images [N,H,W,3], and the questions on them for each combination of one sender."""

    image_ids: list[str]
    pixels: NDArray[np.uint8]
    games: dict[int, list[Sample]]


class Stage:
    """Bad input ends the command. A player that is broken fails only its own combinations."""

    def __init__(
        self, combinations: Mapping[int, Combination], device: torch.device, seed: int
    ) -> None:
        self._combinations, self._device, self._seed = combinations, device, seed
        self.players: dict[Choice, object] = {}
        self.failures: dict[int, IsqaError] = {}
        for role in PLAYERS:
            for choice in dict.fromkeys(each.players[role] for each in combinations.values()):
                own = [
                    place for place, each in combinations.items() if each.players[role] is choice
                ]
                if own := [place for place in own if place not in self.failures]:
                    self._load(choice, own)

    def _load(self, choice: Choice, places: Sequence[int]) -> None:
        try:
            with watching_memory(f"{choice.name} does not fit: play fewer players at once."):
                self.players[choice] = load_player(choice, self._device)
        except InputError:
            raise
        except IsqaError as error:
            if choice.optional and isinstance(error, Unavailable):
                error = Skipped(f"Skipped: {choice.component.kind} {choice.name}: {error}")
            self.failures.update(dict.fromkeys(places, error))

    def play(self, work: Work) -> Iterator[Outcome]:
        with watching_memory(_ADVICE):
            images = as_images(work.pixels, self._device)
        batch = Batch(work.image_ids, images, self.players, self._seed)
        for place, samples in work.games.items():
            try:
                if place not in self.failures:
                    with watching_memory(_ADVICE):
                        episodes = _traced(batch, self._combinations[place], samples)
            except IsqaError as error:
                self.failures[place] = error
            yield place, self.failures.get(place) or list(map(to_record, episodes))


def _traced(batch: Batch, combination: Combination, samples: Sequence[Sample]) -> list[Episode]:
    """A player's exception is traced to the first episode that raises one alone."""
    try:
        return batch.play(combination, samples)
    except Crash:
        for sample in samples if len(samples) > 1 else ():
            batch.only(sample.image_id).play(combination, [sample])
        raise
