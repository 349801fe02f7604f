"""Entries gathered into rows, and the rows ranked by their mean score over the ranking's axis."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..stats.intervals import Clusters
from ..stats.paired import Ranks
from ..store.finished import SEEN, UNLIMITED
from ..store.privacy import public
from .folder import BoardFolder, replayed
from .schema import AnyEntry, Player, Replay

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Cell:
    """An entry, with each question's score."""

    file: str
    entry: Any
    replayed: bool
    values: Sequence[float]


@dataclass(eq=False)
class Row:
    """A method, over the positions on the axis at which it has entries.

    `names` label its players by place. `check` says how its terms differ from the board's, if they
    do. `complete` is whether it has every position that it should.
    """

    names: dict[str, str]
    check: str
    cells: dict[float, Cell] = field(default_factory=dict)
    complete: bool = False

    @property
    def entry(self) -> Any:
        """Any of its entries, for what they have in common."""
        return next(iter(self.cells.values())).entry

    @property
    def ranked(self) -> bool:
        entry = self.entry
        advantaged = entry.is_oracle or entry.marked(UNLIMITED) or entry.marked(SEEN)
        return self.complete and not (self.check or advantaged)

    @property
    def is_replayed(self) -> bool:
        return all(each.replayed for each in self.cells.values())

    @property
    def evidence(self) -> str:
        return "replayed" if self.is_replayed else "self-reported"

    def over_axis(self, values: Iterable[Any]) -> Floats:
        """The mean, over the axis's logarithm, of a value or a list of them for each cell."""
        logs = np.log(list(self.cells))
        table = np.array(list(values), float)
        if len(logs) == 1:
            return table[0]
        steps = np.diff(logs) / (logs[-1] - logs[0])
        return (steps * (table[:-1] + table[1:]).T).sum(-1) / 2

    @cached_property
    def scores(self) -> Floats:
        """Each question's own area, whose mean is the row's."""
        return self.over_axis(cell.values for cell in self.cells.values())

    @cached_property
    def area(self) -> float:
        return round(float(self.scores.mean()), 9)


class Standings:
    """`rows` are the board's own, best first, and `checks` those played on other terms.

    `everyone` is both, with the ranked rows first.
    """

    def __init__(
        self, folder: BoardFolder, entries: Mapping[str, Any], replays: Mapping[str, Replay]
    ) -> None:
        self.folder, self.bounds = folder, folder.game.ranking.bounds
        self.units = Clusters(folder.questions.images)
        self.entries, marks = folder.shown(entries, replays), replayed(replays)
        rows: dict[str, Row] = {}
        name = _player_namer(self.entries.values())
        for file, entry in sorted(self.entries.items(), key=lambda each: each[1].position):
            names = {place: name(place, player) for place, player in entry.players.items()}
            row = Row({**names, **entry.manner}, folder.other_terms(entry))
            cell = Cell(file, entry, file in marks, folder.values(entry))
            rows.setdefault(entry.method(), row).cells[entry.position] = cell
        for row in rows.values():
            row.complete = list(row.cells) == folder.grid or row.entry.marked(UNLIMITED)
        ordered = sorted(
            rows.values(),
            key=lambda row: (not row.complete, -row.area, *row.names.values(), row.check),
        )
        self.rows = [row for row in ordered if not row.check]
        self.checks = [row for row in ordered if row.check]
        self.ranked = [row for row in self.rows if row.ranked]
        self.everyone = sorted([*self.rows, *self.checks], key=lambda row: not row.ranked)
        self.ranks = Ranks(self.units, {row: row.scores for row in self.ranked}, self.bounds)

    def estimate(self, scores: Sequence[float] | Floats) -> dict[str, Any]:
        """Of the ranking's metric."""
        return self.units.estimate(scores, self.bounds)


def _player_namer(entries: Iterable[AnyEntry]) -> Callable[[str, Player], str]:
    """A player's name and settings, and its version and weights where the name has several.

    A file's digest tells a reader nothing, so it is left out where all rows of that name share it.
    """
    builds, files = defaultdict(set), dict[tuple[str, str], set[tuple[str, str]]]()
    for entry in entries:
        for place, player in entry.players.items():
            builds[place, player.name].add((player.version, player.weights))
            own = {*player.files.items()}
            files[place, player.name] = files.get((place, player.name), own) & own

    def name(place: str, player: Player) -> str:
        parts = [player.name]
        if len(builds[place, player.name]) > 1:
            parts += [f"v{player.version}", (player.weights or "")[:8]]
        told = player.settings.keys() - dict(files[place, player.name]).keys()
        parts += [f"{key}={public(player.settings[key])}" for key in sorted(told)]
        return " ".join(filter(None, parts))

    return name
