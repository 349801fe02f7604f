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
from .devices import exact_float32, watching_memory
from .inputs import Inputs, Tracker, changed, watching
from .loading import load_player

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


@dataclass(frozen=True)
class Played:
    """New records, with each role's inputs so far and the `facts` that its player reports."""

    records: list[Record]
    inputs: dict[str, Inputs]
    facts: dict[str, dict[str, str]]


# A combination's place in its sweep, with what it played or the error that ends it.
Outcome = tuple[int, Played | IsqaError]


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
        self._trackers: dict[Choice, Tracker] = {}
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
            self._trackers[choice] = Tracker(choice)
        except InputError:
            raise
        except IsqaError as error:
            if choice.optional and isinstance(error, Unavailable):
                error = Skipped(f"Skipped: {choice.component.kind} {choice.name}: {error}")
            self.failures.update(dict.fromkeys(places, error))

    def outdated(self) -> dict[str, list[str]]:
        """By player, the files of which this process holds an earlier content."""
        found = {c: changed(each.inputs(), c.component) for c, each in self._trackers.items()}
        return {choice.name: files for choice, files in found.items() if files}

    def play(self, work: Work) -> Iterator[Outcome]:
        with watching_memory(_ADVICE):
            table = self._combinations[0].table(work, self.players, self._device, self._seed)
        for place, samples in work.games.items():
            outcome: Played | IsqaError
            try:
                outcome = self.failures.get(place) or self._played(table, place, samples)
            except IsqaError as error:
                outcome = error
            yield place, outcome

    def _played(self, table: Any, place: int, samples: list[Sample]) -> Played:
        combination = self._combinations[place]
        team = combination.players
        with watching_memory(_ADVICE), exact_float32(), watching(team.values()):
            records = table.records(combination, samples)
        return Played(
            records,
            {role: self._trackers[choice].inputs() for role, choice in team.items()},
            {role: _facts(self.players[choice]) for role, choice in team.items()},
        )


def _facts(player: object) -> dict[str, str]:
    facts = getattr(player, "facts", None)
    return {str(k): str(each) for k, each in facts.items()} if isinstance(facts, Mapping) else {}
