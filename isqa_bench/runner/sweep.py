"""Playing whatever episodes a sweep's runs lack."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from isqa_bench_registry.errors import InputError, IsqaError

from ..games.isqa.episode import Episode
from ..games.isqa.records import to_record
from ..games.isqa.samples import Sample
from ..store.chunks import Record
from ..store.run import SAVE_SECONDS, Run
from .choices import Choice
from .data import Data, batches
from .loading import PLAYERS, blaming, load_player
from .plan import Combination
from .play import Batch, Crash
from .spec import Spec

Progress = Callable[[str, int, int], None]

# All that a kill can cost, over all of a sweep's runs and with the batch in play.
_MOST_UNSAVED = 256


@dataclass(eq=False)
class Cell:
    """One combination of a sweep, with its run and the ids of the episodes still to play."""

    combination: Combination
    run: Run
    missing: set[str]
    failure: IsqaError | None = None
    unsaved: list[Record] = field(default_factory=list)

    def save(self) -> None:
        if self.unsaved:
            self.run.add(self.unsaved)
            self.unsaved = []


def ready_players(cells: Sequence[Cell], data: Data, device: torch.device) -> dict[Choice, Any]:
    """Bad input ends the command. A player that is broken fails only its own cells."""
    players = {}
    for role in PLAYERS:
        for choice in dict.fromkeys(cell.combination.players[role] for cell in cells):
            own = [c for c in cells if c.combination.players[role] is choice and not c.failure]
            try:
                if own:
                    players[choice] = load_player(choice, device)
                    _preflight(choice, players[choice], own, data)
            except InputError:
                raise
            except IsqaError as error:
                for cell in own:
                    cell.failure = error
    return players


def _preflight(choice: Choice, player: Any, cells: Sequence[Cell], data: Data) -> None:
    if choice.component.kind == "sender" and hasattr(player, "preflight"):
        missing = set().union(*(cell.missing for cell in cells))
        image_ids = dict.fromkeys(each.image_id for each in data.samples if each.id in missing)
        levels = {level for cell in cells for level in cell.combination.rules.levels()}
        with blaming(choice.component):
            player.preflight(map(data.suite.image, image_ids), sorted(levels))


def play_missing(
    cells: Sequence[Cell],
    players: dict[Choice, Any],
    data: Data,
    spec: Spec,
    device: torch.device,
    show: Progress,
) -> None:
    """A combination whose player fails gets its `failure`, and the others play on."""
    done, total = 0, sum(len(cell.missing) for cell in cells)
    wanted = [each for each in data.samples if any(each.id in cell.missing for cell in cells)]
    saved, saved_at = done, time.monotonic()
    show("Playing", done, total)
    try:
        for samples in batches(wanted, spec.batch_size):
            if all(cell.failure for cell in cells):
                break
            image_ids = list(dict.fromkeys(sample.image_id for sample in samples))
            batch = Batch(image_ids, data.images(image_ids).to(device), players, spec.seed)
            for cell in cells:
                own = [sample for sample in samples if sample.id in cell.missing]
                if own and not cell.failure:
                    try:
                        cell.unsaved += map(to_record, _play(batch, cell.combination, own))
                    except IsqaError as error:
                        cell.failure = error
                done += len(own)
                show("Playing", done, total)
                overdue = time.monotonic() - saved_at > SAVE_SECONDS
                if overdue or done - saved + spec.batch_size > _MOST_UNSAVED:
                    saved, saved_at = done, time.monotonic()
                    for each in cells:
                        each.save()
    finally:
        for cell in cells:
            cell.save()


def _play(batch: Batch, combination: Combination, samples: Sequence[Sample]) -> list[Episode]:
    """A player's exception is traced to the first episode that raises one alone."""
    try:
        return batch.play(combination, samples)
    except Crash:
        for sample in samples if len(samples) > 1 else ():
            batch.only(sample.image_id).play(combination, [sample])
        raise
