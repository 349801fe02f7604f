"""Loaded players on one device, in this process or in a worker's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import torch

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..interfaces.capabilities import ReportsFacts, able
from ..interfaces.game import Table
from ..interfaces.suite import Item
from ..interfaces.team import Member
from ..store.chunks import Record
from .choices import Choice
from .combination import Combination
from .devices import exact_float32, watching_memory
from .loading import blaming, load_player
from .reusable import is_reusable
from .tensors import tensors_digest

_ADVICE = "Finished games are kept: give the command again with a lower --batch-size."


class Skipped(IsqaError):
    """No failure: a player that only `all` asked for cannot be had."""


@dataclass(frozen=True)
class Work:
    """One batch: the dataset's `content`, and each combination's items by its number."""

    content: object
    games: dict[int, list[Item]]


@dataclass(frozen=True)
class Harvest:
    """New records, each agent's `facts`, and the tensor digests of those that are not reusable."""

    records: list[Record]
    tensors: dict[str, str]
    facts: dict[str, dict[str, str]]


# A combination's place in its sweep, with what it played or the error that ends it.
Outcome = tuple[int, Harvest | IsqaError]


class Stage:
    """Bad input ends the command. A player that is broken fails only its own combinations.

    `failures` are of loading alone: a worker's stage outlives a command, and a fault in play may
    not recur.
    """

    def __init__(
        self, combinations: Mapping[int, Combination], device: torch.device, seed: int
    ) -> None:
        self._combinations, self._device, self._seed = combinations, device, seed
        self.members: dict[Choice, Member] = {}
        self._tensors: dict[Choice, str] = {}
        self.failures: dict[int, IsqaError] = {}
        places: dict[Choice, list[int]] = defaultdict(list)
        for place, combination in combinations.items():
            for choice in combination.players.values():
                places[choice].append(place)
        # The last seat's players are the lightest, so a bad setting of theirs is named at once.
        seats = [
            seat.kind for each in combinations.values() for seat in each.game.declaration.seats
        ]
        for choice in sorted(places, key=lambda each: -seats.index(each.component.kind)):
            if own := [place for place in places[choice] if place not in self.failures]:
                self._load(choice, own)

    def _load(self, choice: Choice, places: Sequence[int]) -> None:
        try:
            with watching_memory(f"{choice.name} does not fit: play fewer players at once."):
                player = load_player(choice, self._device)
            self.members[choice] = Member(choice.component, choice.params, player)
            if not (choice.live or is_reusable(choice)):
                self._tensors[choice] = tensors_digest(player)
        except InputError:
            raise
        except IsqaError as error:
            if choice.optional and isinstance(error, Unavailable):
                error = Skipped(f"Skipped: {choice.component.kind} {choice.name}: {error}")
            self.failures.update(dict.fromkeys(places, error))

    def play(self, work: Work) -> Iterator[Outcome]:
        with watching_memory(_ADVICE):
            table = self._combinations[0].game.table(work.content, str(self._device), self._seed)
        for place, samples in work.games.items():
            outcome: Harvest | IsqaError
            try:
                outcome = self.failures.get(place) or self._played(table, place, samples)
            except IsqaError as error:
                outcome = error
            yield place, outcome

    def play_all(self, works: Iterator[Work]) -> Iterator[Outcome]:
        return chain.from_iterable(map(self.play, works))

    def _played(self, table: Table, place: int, samples: list[Item]) -> Harvest:
        combination = self._combinations[place]
        game, team = combination.game, combination.players
        members = {role: self.members[choice] for role, choice in team.items()}
        with watching_memory(_ADVICE), exact_float32(), blaming(game.declaration):
            records = [*map(game.encode, table.play(combination.rules, members, samples))]
        if [each.id for each in records] != [each.id for each in samples]:
            raise IsqaError(f"game {game.declaration.name} did not give an episode for each item.")
        return Harvest(
            records,
            {role: self._tensors[each] for role, each in team.items() if each in self._tensors},
            {role: _facts(each.player) for role, each in members.items()},
        )


def _facts(player: object) -> dict[str, str]:
    facts = player.facts if able(player, ReportsFacts) else None
    return {str(k): str(each) for k, each in facts.items()} if isinstance(facts, Mapping) else {}
