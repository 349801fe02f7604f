"""Playing whatever episodes a sweep's runs lack, here or on workers, and storing them."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from ..store.chunks import Record
from ..store.run import SAVE_SECONDS, RunFolder
from .choices import Choice
from .combination import Combination
from .loading import blaming
from .stage import Harvest, Outcome, Work
from .suites import loaded_batches

Progress = Callable[[str, int, int], None]
Play = Callable[[Iterator[Work]], Iterator[Outcome]]

# All that a kill can cost, over all of a sweep's runs and with the batch in play.
_MOST_UNSAVED = 256


@dataclass(eq=False)
class Cell:
    """One combination of a sweep, with its run and the ids of the episodes still to play."""

    combination: Combination
    run: RunFolder
    missing: set[str]
    failure: IsqaError | None = None
    unsaved: list[Record] = field(default_factory=list)

    @property
    def lead(self) -> Choice:
        """The player in the first seat."""
        return next(iter(self.combination.players.values()))

    def take(self, played: Harvest) -> None:
        """Games of a player that is no longer what it was never join its earlier ones."""
        if clash := self.run.note_agents(played.tensors, played.facts):
            role, what = clash
            self.failure = IsqaError(
                f"the {role} {self.combination.players[role].name} is not the one that began "
                f"{self.run.folder}: {what}. Give --fresh to play every game with it as it is."
            )
        else:
            self.unsaved += played.records

    def save(self) -> None:
        if self.unsaved:
            self.run.add(self.unsaved)
            self.unsaved = []


def preflight(cells: Sequence[Cell], players: Mapping[Choice, Any], data: Dataset[Any]) -> None:
    """Lets each first seat's player that asks to see a run's items refuse them before play."""
    for choice, player in players.items():
        own = [c for c in cells if c.lead is choice and not c.failure]
        if own and hasattr(player, "preflight"):
            items = [each for each in data.samples if any(each.id in c.missing for c in own)]
            try:
                with blaming(choice.component):
                    player.preflight(*data.preview(items, [c.combination.rules for c in own]))
            except InputError:
                raise
            except IsqaError as error:
                for cell in own:
                    cell.failure = error


def missing_work(cells: Sequence[Cell], data: Dataset[Any], batch_size: int) -> Iterator[Work]:
    """A batch is split by the first seat's player: teams that differ there have no work in common.

    Within it, teams under the same rules stand together, so that a table need keep little.
    """
    wanted = [each for each in data.samples if any(each.id in cell.missing for cell in cells)]
    terms = [([*e.combination.flags.values()], repr(e.combination.rules)) for e in cells]
    order = sorted(range(len(cells)), key=terms.__getitem__)
    rules = [cell.combination.rules for cell in cells]
    for items, content in loaded_batches(data, wanted, batch_size, rules):
        if all(cell.failure for cell in cells):
            return
        games: dict[Choice, dict[int, list[Item]]] = {cell.lead: {} for cell in cells}
        for place in (each for each in order if not cells[each].failure):
            if own := [each for each in items if each.id in cells[place].missing]:
                games[cells[place].lead][place] = own
        yield from (Work(content, own) for own in games.values() if own)


def store(
    cells: Sequence[Cell], outcomes: Iterable[Outcome], batch_size: int, show: Progress
) -> None:
    """A combination whose player fails gets its `failure`, and the others play on."""
    done, total = 0, sum(len(cell.missing) for cell in cells if not cell.failure)
    saved, saved_at = done, time.monotonic()
    show("Playing", done, total)
    try:
        for place, outcome in outcomes:
            if isinstance(outcome, IsqaError):
                cells[place].failure = cells[place].failure or outcome
                continue
            if not cells[place].failure:
                cells[place].take(outcome)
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
