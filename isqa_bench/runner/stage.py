"""Step 4: playing the episodes that a sweep's runs lack, batch by batch, and saving them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import torch

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..interfaces.blame import blaming
from ..interfaces.capabilities import ReportsFacts, able
from ..interfaces.game import Table
from ..interfaces.suite import Item
from ..interfaces.team import Member
from ..store.chunks import Record
from .choices import Choice
from .combination import Combination
from .devices import exact_float32, watching_memory
from .loading import load_player
from .reusable import is_reusable
from .tensors import tensors_digest

_MEMORY_ADVICE = "Finished episodes are kept: give the command again with a lower --batch-size."


class Skipped(IsqaError):
    """An agent that only `all` asked for is unavailable. This does not fail the command."""


@dataclass(frozen=True)
class Batch:
    """A batch's loaded `content`, and the `items` that each combination plays, by its index."""

    content: object
    items: dict[int, list[Item]]


@dataclass(frozen=True)
class BatchResult:
    """One combination's episodes from one batch, with its agents' tensor digests and facts."""

    records: list[Record]
    tensors: dict[str, str]  # only of the agents that are not reusable
    facts: dict[str, dict[str, str]]


# A combination's index in its sweep, with what it played or the error that ends it.
Outcome = tuple[int, BatchResult | IsqaError]


class Stage:
    """Loads the agents of a sweep on one device, and plays batches with them.

    Bad input ends the command, but a broken agent fails only its own combinations.

    Attributes:
        members: The loaded agents.
        failures: By index, the error of each combination whose agents did not load. Errors in play
            are not kept, since on a worker this object outlives a command and they may not recur.
    """

    def __init__(
        self, combinations: Mapping[int, Combination], device: torch.device, seed: int
    ) -> None:
        self._combinations, self._device, self._seed = combinations, device, seed
        self._tensors: dict[Choice, str] = {}
        self.members: dict[Choice, Member] = {}
        self.failures: dict[int, IsqaError] = {}
        users: dict[Choice, list[int]] = defaultdict(list)
        kinds: list[str] = []
        for index, combination in combinations.items():
            kinds += [seat.kind for seat in combination.game.declaration.seats]
            for choice in combination.players.values():
                users[choice].append(index)
        # The last seat's agents are the quickest to load, so their bad settings fail at once.
        for choice in sorted(users, key=lambda choice: -kinds.index(choice.component.kind)):
            if indices := [index for index in users[choice] if index not in self.failures]:
                self._load(choice, indices)

    def _load(self, choice: Choice, indices: Sequence[int]) -> None:
        try:
            with watching_memory(f"{choice.name} does not fit: play fewer agents at once."):
                agent = load_player(choice, self._device)
            self.members[choice] = Member(choice.component, choice.params, agent)
            if not (choice.live or is_reusable(choice)):
                self._tensors[choice] = tensors_digest(agent)
        except InputError:
            raise
        except IsqaError as error:
            if choice.optional and isinstance(error, Unavailable):
                error = Skipped(f"Skipped: {choice.component.kind} {choice.name}: {error}")
            self.failures.update(dict.fromkeys(indices, error))

    def play_all(self, batches: Iterator[Batch]) -> Iterator[Outcome]:
        """Play the batches one after another."""
        return chain.from_iterable(map(self.play, batches))

    def play(self, batch: Batch) -> Iterator[Outcome]:
        """Play a batch under each of its combinations, at one table so that they can share work."""
        with watching_memory(_MEMORY_ADVICE):
            table = self._combinations[0].game.table(batch.content, str(self._device), self._seed)
        for index, items in batch.items.items():
            outcome: BatchResult | IsqaError
            try:
                outcome = self.failures.get(index) or self._play_combination(table, index, items)
            except IsqaError as error:
                outcome = error
            yield index, outcome

    def _play_combination(self, table: Table, index: int, items: list[Item]) -> BatchResult:
        combination = self._combinations[index]
        game, choices = combination.game, combination.players
        team = {place: self.members[choice] for place, choice in choices.items()}
        with watching_memory(_MEMORY_ADVICE), exact_float32(), blaming(game.declaration):
            records = list(map(game.encode, table.play(combination.rules, team, items)))
        if [record.id for record in records] != [item.id for item in items]:
            raise IsqaError(f"game {game.declaration.name} did not give an episode for each item.")
        tensors = {
            place: self._tensors[choice]
            for place, choice in choices.items()
            if choice in self._tensors
        }
        facts = {place: _facts_of(member.player) for place, member in team.items()}
        return BatchResult(records, tensors, facts)


def _facts_of(agent: object) -> dict[str, str]:
    facts = agent.facts if able(agent, ReportsFacts) else None
    if not isinstance(facts, Mapping):
        return {}
    return {str(key): str(value) for key, value in facts.items()}
