"""Step 4: playing the episodes that a sweep's runs lack, batch by batch, and saving them."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import torch

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..interfaces.blame import blaming
from ..interfaces.capabilities import ReportsFacts, supports
from ..interfaces.concurrency import concurrency_of, taking_turns
from ..interfaces.game import Table
from ..interfaces.suite import Dataset, Item
from ..interfaces.team import Member
from ..interfaces.transcripts import Prices, recording, with_transcript
from ..store.chunks import Record
from ..store.run import SAVE_SECONDS, RunFolder
from .choices import Choice, is_reusable
from .devices import exact_float32, reporting_out_of_memory
from .loading import load_agent, tensors_digest
from .suites import loaded_batches
from .teams import Combination

# A batch is assumed to make at most this many requests at once, since episodes share drawings.
_MOST_AT_ONCE = 16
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
    prices: Prices  # of the language models that were asked


# A combination's index in its sweep, with what it played or the error that ends it.
Outcome = tuple[int, BatchResult | IsqaError]


class Executor:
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
            for choice in combination.agents.values():
                users[choice].append(index)
        # The last seat's agents are the quickest to load, so their bad settings fail at once.
        for choice in sorted(users, key=lambda choice: -kinds.index(choice.component.kind)):
            if indices := [index for index in users[choice] if index not in self.failures]:
                self._load(choice, indices)

    def _load(self, choice: Choice, indices: Sequence[int]) -> None:
        try:
            with reporting_out_of_memory(f"{choice.name} does not fit: play fewer agents at once."):
                agent = load_agent(choice, self._device)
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
        """Play the batches in order. While agents wait for replies, later batches go ahead."""
        concurrency = concurrency_of(member.player for member in self.members.values())
        if concurrency == 1:
            yield from chain.from_iterable(map(self.play, batches))
            return
        if (first := next(batches, None)) is None:
            return
        at_once = min(_MOST_AT_ONCE, *map(len, first.items.values()))
        width, batches = 2 + 4 * concurrency // at_once, chain([first], batches)
        with exact_float32():  # its settings are global, so no thread may be the one to undo them
            for outcomes in taking_turns(lambda batch: list(self.play(batch)), batches, width):
                yield from outcomes

    def play(self, batch: Batch) -> Iterator[Outcome]:
        """Play a batch under each of its combinations, at one table so that they can share work."""
        with reporting_out_of_memory(_MEMORY_ADVICE):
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
        game, choices = combination.game, combination.agents
        team = {place: self.members[choice] for place, choice in choices.items()}
        with reporting_out_of_memory(_MEMORY_ADVICE), exact_float32(), blaming(game.declaration):
            with recording(self._seed, [item.id for item in items]) as recorded:
                episodes = table.play(combination.rules, team, items)
            records = [with_transcript(game.encode(episode), recorded) for episode in episodes]
        if [record.id for record in records] != [item.id for item in items]:
            raise IsqaError(f"game {game.declaration.name} did not give an episode for each item.")
        tensors = {
            place: self._tensors[choice]
            for place, choice in choices.items()
            if choice in self._tensors
        }
        facts = {place: _facts_of(member.player) for place, member in team.items()}
        return BatchResult(records, tensors, facts, recorded.prices)


def _facts_of(agent: object) -> dict[str, str]:
    facts = agent.facts if supports(agent, ReportsFacts) else None
    if not isinstance(facts, Mapping):
        return {}
    return {str(key): str(value) for key, value in facts.items()}


Progress = Callable[[str, int, int], None]  # takes a label, the count done and the total
Play = Callable[[Iterator[Batch]], Iterator[Outcome]]  # in this process or on workers

# The most episodes that a kill can lose, over all of a sweep's runs and the batch in play.
_MOST_UNSAVED = 256


@dataclass(eq=False)
class Cell:
    """One cell of a sweep's grid: a combination, its run, and the ids of the episodes to play."""

    combination: Combination
    run: RunFolder
    missing: set[str]
    failure: IsqaError | None = None
    unsaved: list[Record] = field(default_factory=list)

    @property
    def first_agent(self) -> Choice:
        return next(iter(self.combination.agents.values()))

    def add(self, result: BatchResult) -> None:
        """Keep a batch's episodes, or fail if an agent has changed since the run began."""
        if change := self.run.note_agents(result.tensors, result.facts):
            place, how = change
            self.failure = IsqaError(
                f"the {place} {self.combination.agents[place].name} is not the one that began "
                f"{self.run.folder}: {how}. Give --fresh to play every episode with it as it is."
            )
        else:
            self.run.note_prices(result.prices)
            self.unsaved += result.records

    def save(self) -> None:
        """Write the unsaved episodes to the run."""
        if self.unsaved:
            self.run.add(self.unsaved)
            self.unsaved = []


def preflight(cells: Sequence[Cell], agents: Mapping[Choice, object], data: Dataset[Item]) -> None:
    """Show the items to each first agent that has `preflight`, which may refuse them."""
    for choice, agent in agents.items():
        led = [cell for cell in cells if cell.first_agent is choice and not cell.failure]
        if led and hasattr(agent, "preflight"):
            rules = [cell.combination.rules for cell in led]
            try:
                with blaming(choice.component):
                    agent.preflight(*data.preview(_missing_items(led, data), rules))
            except InputError:
                raise
            except IsqaError as error:
                for cell in led:
                    cell.failure = error


def missing_batches(cells: Sequence[Cell], data: Dataset[Item], size: int) -> Iterator[Batch]:
    """Yield the batches that the cells still have to play.

    Teams with different first agents share no work, so they get separate batches. Within a batch,
    teams with the same rules are adjacent, so that the game's table need keep little.
    """
    rules = [cell.combination.rules for cell in cells]
    flags = ([value or 0 for value in cell.combination.flags.values()] for cell in cells)
    keys = list(zip(flags, map(repr, rules), strict=True))
    order = sorted(range(len(cells)), key=keys.__getitem__)
    for items, content in loaded_batches(data, _missing_items(cells, data), size, rules):
        if all(cell.failure for cell in cells):
            return
        batches = {cell.first_agent: Batch(content, {}) for cell in cells}
        for index in order:
            cell = cells[index]
            if not cell.failure and (
                missing := [item for item in items if item.id in cell.missing]
            ):
                batches[cell.first_agent].items[index] = missing
        yield from (batch for batch in batches.values() if batch.items)


def _missing_items(cells: Sequence[Cell], data: Dataset[Item]) -> list[Item]:
    return [item for item in data.samples if any(item.id in cell.missing for cell in cells)]


def save_outcomes(
    cells: Sequence[Cell], outcomes: Iterable[Outcome], batch_size: int, show: Progress
) -> None:
    """Save episodes as they are played. A cell that fails gets its `failure`, and others go on."""
    done, total = 0, sum(len(cell.missing) for cell in cells if not cell.failure)
    saved, saved_at = done, time.monotonic()
    show("Playing", done, total)
    try:
        for index, outcome in outcomes:
            if isinstance(outcome, IsqaError):
                cells[index].failure = cells[index].failure or outcome
                continue
            if not cells[index].failure:
                cells[index].add(outcome)
            done += len(outcome.records)
            show("Playing", done, total)
            overdue = time.monotonic() - saved_at > SAVE_SECONDS
            if overdue or done - saved + batch_size > _MOST_UNSAVED:
                saved, saved_at = done, time.monotonic()
                for cell in cells:
                    cell.save()
    finally:
        for cell in cells:
            cell.save()
