"""Entries gathered into rows, and the rows ranked by the area under their accuracy curve."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..stats.intervals import Clusters
from ..stats.paired import Ranks
from ..store.privacy import public
from .folder import BoardFolder, replayed
from .schema import Entry, Judged, Player, Replay

Floats = NDArray[np.float64]
PERCENT = (0, 100)


@dataclass(frozen=True)
class Cell:
    """An entry, with the distances of every judge by the judge's label."""

    file: str
    entry: Entry
    replayed: bool
    distances: dict[str, list[float]]


@dataclass(eq=False)
class Row:
    """A method, over the budgets at which it has entries.

    `names` label its players by role. `check` says how its terms differ from the board's, if they
    do. `complete` is whether it has every budget that it should.
    """

    names: dict[str, str]
    check: str
    cells: dict[float, Cell] = field(default_factory=dict)
    complete: bool = False

    @property
    def entry(self) -> Entry:
        """Any of its entries, for what they have in common."""
        return next(iter(self.cells.values())).entry

    @property
    def ranked(self) -> bool:
        entry = self.entry
        return self.complete and not (self.check or entry.oracle or entry.marked("unlimited"))

    def over_budgets(self, values: Iterable[Any]) -> Floats:
        """The mean over log budget of a value, or a list of them, for each cell."""
        logs = np.log(list(self.cells))
        table = np.array(list(values), float)
        if len(logs) == 1:
            return table[0]
        steps = np.diff(logs) / (logs[-1] - logs[0])
        return (steps * (table[:-1] + table[1:]).T).sum(-1) / 2

    @cached_property
    def scores(self) -> Floats:
        """Each question's own area, whose mean is the row's."""
        return self.over_budgets(cell.entry.accuracy for cell in self.cells.values())

    @cached_property
    def area(self) -> float:
        return round(float(self.scores.mean()), 9)

    def mean(self, name: str) -> float | None:
        """Of "pixels" or "bits"."""
        values = [getattr(cell.entry, name) for cell in self.cells.values()]
        return None if None in values else float(self.over_budgets(values))

    def distances(self, judge: str) -> Floats | None:
        values = [cell.distances.get(judge) for cell in self.cells.values()]
        return None if None in values else self.over_budgets(values)

    def distance(self, judge: str) -> float | None:
        values = self.distances(judge)
        return None if values is None else round(float(values.mean()), 9)


class Standings:
    """`rows` are the board's own, best first, and `checks` those played on other terms."""

    def __init__(
        self, folder: BoardFolder, entries: dict[str, Entry], replays: dict[str, Replay]
    ) -> None:
        self.folder = folder
        self.images = Clusters(folder.questions.images)
        self.judged_images = Clusters(folder.questions.images[: folder.judged])
        entries, marks = folder.shown(entries, replays), replayed(replays)
        labels = _judge_labels(each.judges for each in entries.values())
        self.judges = {label: model for (_, model), label in labels.items()}
        rows: dict[str, Row] = {}
        name = player_namer(entries.values())
        for file, entry in sorted(entries.items(), key=lambda each: each[1].rules.budget):
            names = {role: name(role, player) for role, player in entry.players.items()}
            row = rows.setdefault(entry.method(), Row(names, _check(entry, folder.board.rounds)))
            distances = {labels[n, j.model]: j.distances for n, j in entry.judges.items()}
            row.cells[entry.rules.budget] = Cell(file, entry, file in marks, distances)
        for row in rows.values():
            row.complete = list(row.cells) == folder.budgets or row.entry.marked("unlimited")
        ordered = sorted(
            rows.values(),
            key=lambda row: (not row.complete, -row.area, *row.names.values(), row.check),
        )
        self.rows = [row for row in ordered if not row.check]
        self.checks = [row for row in ordered if row.check]
        self.ranked = [row for row in self.rows if row.ranked]
        self.ranks = Ranks(self.images, {row: row.scores for row in self.ranked}, PERCENT)

    def distances(self, judge: str) -> dict[Row, float]:
        """Of the ranked rows that the judge has read at every budget."""
        values = {row: row.distance(judge) for row in self.ranked}
        return {row: value for row, value in values.items() if value is not None}

    def front(self, judge: str) -> list[Row]:
        """The rows that no other matches on both area and distance while beating on one."""
        points = {row: (-row.area, far) for row, far in self.distances(judge).items()}
        return [
            row
            for row, own in points.items()
            if not any(
                each != own and each[0] <= own[0] and each[1] <= own[1] for each in points.values()
            )
        ]

    def under_ceilings(self, judge: str) -> dict[float, list[Row]]:
        """The rows under each of the board's ceilings, or else under the distances' quartiles."""
        distances = self.distances(judge)
        ceilings = self.folder.board.ceilings.get(judge)
        if ceilings is None:
            quartiles = np.percentile([*distances.values()] or [0], [25, 50, 75], method="higher")
            ceilings = quartiles.tolist()
        return {
            ceiling: [row for row, far in distances.items() if far <= ceiling]
            for ceiling in sorted(ceilings)
        }


def _check(entry: Entry, rounds: int) -> str:
    rules = entry.rules
    differences = {
        "binary ink": rules.binary,
        f"ink shifted by up to {rules.shift}": rules.shift,
        f"{rules.rounds} rounds": rules.rounds not in (1, rounds),
        f"first share {rules.first_share}": rules.first_share,
        f"cross-play with {entry.receiver.name}": entry.marked("held-out"),
    }
    return ", ".join(text for text, applies in differences.items() if applies)


def _judge_labels(measured: Iterable[dict[str, Judged]]) -> dict[tuple[str, str], str]:
    """A judge's name, and its model too where one name was measured with several."""
    judges = sorted({(name, judge.model) for each in measured for name, judge in each.items()})
    uses = Counter(name for name, _ in judges)
    return {
        (name, model): name if uses[name] == 1 else f"{name} ({model})" for name, model in judges
    }


def player_namer(entries: Iterable[Any]) -> Callable[[str, Player], str]:
    """A player's name and settings, and its version and weights where the name has several."""
    builds = defaultdict(set)
    for entry in entries:
        for role, player in entry.players.items():
            builds[role, player.name].add((player.version, player.weights))

    def name(role: str, player: Player) -> str:
        parts = [player.name]
        if len(builds[role, player.name]) > 1:
            parts += [f"v{player.version}", (player.weights or "")[:8]]
        parts += [f"{key}={public(value)}" for key, value in sorted(player.settings.items())]
        return " ".join(filter(None, parts))

    return name
