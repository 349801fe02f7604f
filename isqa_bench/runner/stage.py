"""Loaded players on one device, in this process or in a worker's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..games.isqa.samples import Sample
from ..store.chunks import Record
from .choices import Choice
from .combination import Combination
from .devices import watching_memory
from .loading import load_player

# A combination's place in its sweep, with its new records or the error that ends it.
Outcome = tuple[int, list[Record] | IsqaError]

_LIGHT = ("feedback", "decider")  # loaded first, so that a bad setting of theirs is named at once
_ADVICE = "Finished games are kept: give the command again with a lower --batch-size."


class Skipped(IsqaError):
    """No failure: a player that only `all` asked for cannot be had."""


@dataclass(frozen=True)
class Work:
    """The questions of each combination of one sender, and as `content` their images [N,H,W,3]."""

    image_ids: list[str]
    content: Any
    games: dict[int, list[Sample]]


class Stage:
    """Bad input ends the command. A player that is broken fails only its own combinations.

    `failures` are of loading alone: a worker's stage outlives a command, and a fault in play may
    not recur.
    """

    def __init__(
        self, combinations: Mapping[int, Combination], device: torch.device, seed: int
    ) -> None:
        self._combinations, self._device, self._seed = combinations, device, seed
        self.players: dict[Choice, object] = {}
        self.failures: dict[int, IsqaError] = {}
        places: dict[Choice, list[int]] = defaultdict(list)
        for place, combination in combinations.items():
            for choice in combination.players.values():
                places[choice].append(place)
        for choice in sorted(places, key=lambda each: each.component.kind not in _LIGHT):
            if own := [place for place in places[choice] if place not in self.failures]:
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
            table = self._combinations[0].table(work, self.players, self._device, self._seed)
        for place, samples in work.games.items():
            outcome: list[Record] | IsqaError
            try:
                with watching_memory(_ADVICE):
                    combination = self._combinations[place]
                    outcome = self.failures.get(place) or table.records(combination, samples)
            except IsqaError as error:
                outcome = error
            yield place, outcome
