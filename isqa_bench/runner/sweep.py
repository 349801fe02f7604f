"""Playing the episodes that a sweep's runs lack, and saving them."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.blame import blaming
from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from ..store.chunks import Record
from ..store.run import SAVE_SECONDS, RunFolder
from .choices import Choice
from .combination import Combination
from .stage import Batch, BatchResult, Outcome
from .suites import loaded_batches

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
        return next(iter(self.combination.players.values()))

    def add(self, result: BatchResult) -> None:
        """Keep a batch's episodes, or fail if an agent has changed since the run began."""
        if change := self.run.note_agents(result.tensors, result.facts):
            place, how = change
            self.failure = IsqaError(
                f"the {place} {self.combination.players[place].name} is not the one that began "
                f"{self.run.folder}: {how}. Give --fresh to play every episode with it as it is."
            )
        else:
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
    keys = [(list(cell.combination.flags.values()), repr(cell.combination.rules)) for cell in cells]
    order = sorted(range(len(cells)), key=keys.__getitem__)
    for items, content in loaded_batches(data, _missing_items(cells, data), size, rules):
        if all(cell.failure for cell in cells):
            return
        batches = {cell.first_agent: Batch(content, {}) for cell in cells}
        for index in order:
            cell = cells[index]
            if not cell.failure and (missing := [item for item in items if item.id in cell.missing]):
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
