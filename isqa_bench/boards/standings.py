"""Group a board's entries into rows, rank the rows, and compare them with each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from ..results.comparison import PairedScores, compare_family
from ..stats.clusters import Clusters, Estimate
from ..stats.paired import Difference, Ranks
from ..stats.spread import Bounds, Floats
from ..store.finished import SEEN, UNLIMITED
from ..store.privacy import public
from .folder import BoardFolder
from .schema import Agent, Entry

HELD_OUT, TRAINED_TOGETHER = "held-out partner", "trained together"
COMPARED_ROWS = 150  # the tests of all their pairs take about 200 kB of a board's page


@dataclass(frozen=True, eq=False)
class Cell:
    """One entry of a row. `values` are its scores for each episode by the ranking's metric."""

    file: str
    entry: Entry
    replayed: bool
    values: Floats

    @cached_property
    def mean(self) -> float:
        return fmean(self.values.tolist())


@dataclass(eq=False)
class Row:
    """One method: the entries that differ only in their position on the ranking's axis.

    Attributes:
        names: The label of each role's agent, and the columns of the game's `variant`.
        ablation: How the row's rules differ from the board's, or "" if they do not.
        cells: The entries, by position, in ascending order.
        complete: Whether the row has an entry at every position that it needs.
        division: The name of the ranking that the row belongs in, or None if the board has two
            and the row's entries do not say which.
    """

    names: dict[str, str]
    ablation: str
    cells: dict[float, Cell] = field(default_factory=dict)
    complete: bool = False
    division: str | None = ""

    @property
    def entry(self) -> Entry:
        """The first entry, for reading what all the row's entries have in common."""
        return next(iter(self.cells.values())).entry

    @property
    def middle_cell(self) -> Cell:
        """The entry whose sketches are shown when rows are compared."""
        return [*self.cells.values()][(len(self.cells) - 1) // 2]

    @cached_property
    def ranked(self) -> bool:
        """Whether the row is complete, follows the board's rules and has no unfair advantage."""
        entry = self.entry
        advantaged = entry.oracle or entry.marked(UNLIMITED) or entry.marked(SEEN)
        return self.complete and self.division is not None and not (self.ablation or advantaged)

    @property
    def is_control(self) -> bool:
        return self.entry.marked("control")

    @property
    def is_replayed(self) -> bool:
        return all(cell.replayed for cell in self.cells.values())

    @property
    def evidence(self) -> str:
        return "replayed" if self.is_replayed else "self-reported"

    def mean_over_axis(self, values: Iterable[ArrayLike]) -> Floats:
        """Average one value or array per cell over the log of the axis, by the trapezoid rule."""
        logs, table = np.log(list(self.cells)), np.array(list(values), float)
        if len(logs) == 1:
            return table[0]
        steps = np.diff(logs) / (logs[-1] - logs[0])
        return (steps * (table[:-1] + table[1:]).T).sum(-1) / 2

    @cached_property
    def scores(self) -> Floats:
        """Each episode's score, averaged over the axis."""
        return self.mean_over_axis(cell.values for cell in self.cells.values())

    @cached_property
    def score(self) -> float:
        """The mean by which the row is ranked."""
        return round(float(self.scores.mean()), 9)


@dataclass(frozen=True)
class Division:
    """One ranking of a board: its rows, best first, and their paired tests.

    `name` is HELD_OUT or TRAINED_TOGETHER on a board that ranks pairs apart, and otherwise empty.
    """

    name: str
    rows: list[Row]
    tests: Ranks[Row]

    @cached_property
    def positions(self) -> dict[Row, int]:
        """Each row's position by its score alone. Equal scores share a position."""
        first: dict[float, int] = {}
        return {row: first.setdefault(row.score, n) for n, row in enumerate(self.rows, 1)}


@dataclass(frozen=True)
class Contrast:
    """A row minus its baseline, in the ranking's score and in further scores."""

    baseline: Row
    score: Difference
    details: dict[Hashable, Difference]


# Gives a row's further scores for each episode, with their bounds, by any key.
Details = Callable[[Row], Mapping[Hashable, tuple[ArrayLike, Bounds | None]]]


class Standings:
    """A board's rows, best first. With `names`, only those entries count.

    Attributes:
        entries: The entries by file name, with the results of their replays.
        rows: The rows under the board's own rules. `ranked` are those of them that have a rank.
        ablations: The rows under other rules.
        all_rows: Both kinds, with the ranked rows first.
        divisions: The rankings, with the main one first. `ranked` lists their rows in this order.
        ranks: The paired tests of the main ranking.
    """

    def __init__(self, folder: BoardFolder, names: Collection[str] | None = None) -> None:
        self.folder, self.bounds = folder, folder.game.ranking.bounds
        self.clusters = Clusters(folder.questions.images)
        shown = folder.shown_entries()
        self.entries = shown if names is None else {name: shown[name] for name in names}
        ordered = sorted(
            _group_into_rows(folder, self.entries),
            key=lambda row: (not row.complete, -row.score, *row.names.values(), row.ablation),
        )
        self.rows = [row for row in ordered if not row.ablation]
        self.ablations = [row for row in ordered if row.ablation]
        division_names = (HELD_OUT, TRAINED_TOGETHER) if folder.board.rank_pairs_apart else ("",)
        self.divisions = [*map(self._division, division_names)]
        self.ranked = [row for division in self.divisions for row in division.rows]
        unranked = [row for row in self.rows if not row.ranked]
        self.all_rows = [*self.ranked, *unranked, *self.ablations]
        self.complete_rows = [row for row in self.all_rows if row.complete]
        self.ranks = self.divisions[0].tests
        self._estimates: dict[Row | Cell, Estimate] = {}
        self._indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[Row]]] = {}

    def _division(self, name: str) -> Division:
        rows = [row for row in self.rows if row.ranked and row.division == name]
        return Division(name, rows, self._tests_of(rows))

    def _tests_of(self, rows: Iterable[Row]) -> Ranks[Row]:
        return Ranks(self.clusters, {row: row.scores for row in rows}, self.bounds)

    def estimate(self, row: Row) -> Estimate:
        """Return a row's score with its 95% interval."""
        if row not in self._estimates:
            self._estimates[row] = self.clusters.estimate(row.scores, self.bounds)
        return self._estimates[row]

    def cell_estimate(self, cell: Cell) -> Estimate:
        """Return one entry's score with its 95% interval."""
        if cell not in self._estimates:
            self._estimates[cell] = self.clusters.estimate(cell.values, self.bounds)
        return self._estimates[cell]

    def metric_label(self, name: str, model: str) -> str:
        """Return a metric's column name, which includes its model if the board has several."""
        return name if self._model_counts[name] < 2 else f"{name} ({model})"

    @cached_property
    def _model_counts(self) -> Counter[str]:
        metrics = set()
        for entry in self.entries.values():
            metrics |= {(name, scores.model) for name, scores in entry.scores.items()}
            metrics |= {(name, summary.model) for name, summary in entry.summaries.items()}
        return Counter(name for name, _ in metrics)

    def ranked_with(self, names: Mapping[str, str]) -> list[Row]:
        """Return the ranked rows, best first, that have these names in these roles."""
        roles = tuple(names)
        if roles not in self._indexes:
            self._indexes[roles] = defaultdict(list)
            for row in self.ranked:
                self._indexes[roles][tuple(map(row.names.get, roles))].append(row)
        return self._indexes[roles].get(tuple(names.values()), [])

    def ranked_as(self, names: Mapping[str, str]) -> list[Row]:
        """Return the ranked rows that have exactly these names."""
        return [row for row in self.ranked_with(names) if row.names == names]

    def contrasts(
        self,
        rows: Iterable[Row],
        candidates: Callable[[Row], Iterable[Row]],
        details: Details = lambda row: {},
    ) -> dict[Row, Contrast]:
        """Compare each complete row with the first other row among its candidate baselines.

        The scores are one family of tests, and the details are another. Two ranked rows keep the
        ranking's verdict on their scores, so that no pair of rows has two verdicts.
        """
        baselines = {}
        for row in rows:
            baseline = next((other for other in candidates(row) if other is not row), None)
            if row.complete and baseline:
                baselines[row] = baseline
        scores, further = {}, {}
        for row, baseline in baselines.items():
            scores[row] = PairedScores(self.clusters, row.scores, baseline.scores, self.bounds)
            baseline_details = details(baseline)
            for key, (values, bounds) in details(row).items():
                baseline_values, _ = baseline_details[key]
                further[row, key] = PairedScores(self.clusters, values, baseline_values, bounds)
        contrasts = {}
        for row, difference in compare_family(scores).items():
            pair = row, baselines[row]
            p = self._tests_for(*pair).p(*pair) if row.ranked else difference.p
            contrasts[row] = Contrast(baselines[row], replace(difference, p=p), {})
        for (row, key), difference in compare_family(further).items():
            contrasts[row].details[key] = difference
        return contrasts

    def difference(self, first: Row, second: Row) -> Difference:
        """Test any two complete rows.

        Two rows of one ranking get its p. For others, p is corrected over all complete rows.
        """
        return self._tests_for(first, second).difference(first, second)

    def differences(self, count: int) -> Iterator[list[Difference]]:
        """Yield, for each of the first complete rows, its `difference` from the later ones."""
        rows = self.complete_rows[:count]
        for index, differences in enumerate(self._all_tests.differences(len(rows))):
            first = rows[index]
            yield [
                replace(difference, p=self._tests_for(first, second).p(first, second))
                for second, difference in zip(rows[index + 1 :], differences, strict=True)
            ]

    def _tests_for(self, first: Row, second: Row) -> Ranks[Row]:
        if first.ranked and second.ranked and first.division == second.division:
            return next(each.tests for each in self.divisions if each.name == first.division)
        return self._all_tests

    @cached_property
    def _all_tests(self) -> Ranks[Row]:
        if len(self.complete_rows) == len(self.divisions[0].rows):
            return self.ranks
        return self._tests_of(self.complete_rows)


def _group_into_rows(folder: BoardFolder, entries: Mapping[str, Entry]) -> list[Row]:
    adapter, replayed = folder.adapter, folder.replayed()
    label = _agent_labeller(entries.values())
    rows: dict[str, Row] = {}
    for file, entry in sorted(entries.items(), key=lambda item: item[1].position):
        if (key := entry.method_key()) not in rows:
            names = {role: label(role, agent) for role, agent in entry.team.items()}
            rows[key] = Row(names | adapter.variant(entry), adapter.ablation(entry))
        values = np.array(entry.scores[folder.game.ranking.metric].values)
        rows[key].cells[entry.position] = Cell(file, entry, file in replayed, values)
    for row in rows.values():
        row.complete = list(row.cells) == adapter.grid or row.entry.marked(UNLIMITED)
        if folder.board.rank_pairs_apart:
            row.division = _division_of(row)
    return [*rows.values()]


def _division_of(row: Row) -> str | None:
    records = {cell.entry.trained_together for cell in row.cells.values()}
    if True in records:
        return TRAINED_TOGETHER
    return None if None in records else HELD_OUT


def _agent_labeller(entries: Iterable[Entry]) -> Callable[[str, Agent], str]:
    """Return a function that labels an agent with its name and settings.

    The version and weights are added if the name has several. A file's digest tells a reader
    nothing, so it is left out if all entries with that agent share it.
    """
    builds = defaultdict(set)
    shared_files: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for entry in entries:
        for role, agent in entry.team.items():
            builds[role, agent.name].add((agent.version, agent.weights))
            files = {*agent.files.items()}
            shared_files[role, agent.name] = shared_files.get((role, agent.name), files) & files

    def label(role: str, agent: Agent) -> str:
        parts = [agent.name]
        if len(builds[role, agent.name]) > 1:
            parts += [f"v{agent.version}", (agent.weights or "")[:8]]
        keys = agent.settings.keys() - dict(shared_files[role, agent.name]).keys()
        parts += [f"{key}={public(agent.settings[key])}" for key in sorted(keys)]
        return " ".join(filter(None, parts))

    return label
