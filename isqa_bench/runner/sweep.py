"""Playing whatever episodes a sweep's runs lack."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from isqa_bench_registry.errors import InputError, IsqaError

from ..games.isqa.records import to_record
from ..store.chunks import Record
from ..store.run import Run
from .choices import Choice
from .data import Data, batches
from .plan import Combination
from .play import Batch
from .spec import Spec

Progress = Callable[[str, int, int], None]

_CHUNK_EPISODES = 128
_CHUNK_SECONDS = 60
_METHODS = {"feedback": "request", "sender": "draw", "receiver": "read"}  # cheapest to load first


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
            records, self.unsaved = self.unsaved, []
            self.run.add(records)


def load_players(combinations: Sequence[Combination], device: torch.device) -> dict[Choice, Any]:
    players = {}
    for role, method in _METHODS.items():
        for choice in dict.fromkeys(each.players[role] for each in combinations):
            player = players[choice] = choice.build()
            if not hasattr(player, method):
                raise InputError(f"{role} {choice.name} has no method {method}(view).")
            if isinstance(player, torch.nn.Module):
                player.to(device).eval()
    return players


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
    saved_at = time.monotonic()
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
                        cell.unsaved += map(to_record, batch.play(cell.combination, own))
                    except IsqaError as error:
                        cell.failure = error
                done += len(own)
                show("Playing", done, total)
            overdue = time.monotonic() - saved_at > _CHUNK_SECONDS
            if overdue or any(len(cell.unsaved) >= _CHUNK_EPISODES for cell in cells):
                saved_at = time.monotonic()
                for cell in cells:
                    cell.save()
    finally:
        for cell in cells:
            cell.save()
