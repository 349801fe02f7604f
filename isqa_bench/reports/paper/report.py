"""The content of a report: its methods and metrics, their scores, and the names to print."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isqa_bench.interfaces.loading import load_game, wording_of
from isqa_bench.interfaces.metric import JUDGE_SUFFIX
from isqa_bench.interfaces.transcripts import INVALID
from isqa_bench.results.runs import bounds_of, same_measure
from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.crossed import FEWEST_OF_EACH, study_clusters
from isqa_bench.stats.spread import Bounds, Floats
from isqa_bench.store.finished import (
    SCRIPTED,
    SEEN_NOTE,
    FinishedRun,
    left_out_notice,
    require_same_data,
)
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.registries import METRICS

from ..selection import SCRIPTED_NOTICE
from .methods import Cell, Method, by_seed, group_into_methods
from .runs import Answer, Axis, RunScores, at_repetition, default_axes, settings_named

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CellScore:
    """A mean over training seeds. Its interval is over clusters, and `sd` is over the seeds."""

    value: float
    low: float | None
    high: float | None
    n: int
    no_interval: str | None
    seeds: int
    sd: float | None


class Report:
    """Finished runs, grouped into methods that can be compared.

    Every score is over the episodes that all runs share. The exception is a study, in which
    participants see different items: there each score is over all the answers in its cell.

    Attributes:
        metrics: The reported metrics that are means over episodes.
        pooled_metrics: The reported metrics that are not.
        repetitions: For each metric that has a value in each repetition, those that all runs have.
        x_metric: The metric against whose measured means the figures are drawn, if any.
        varying: The columns in which the methods differ.
        notices: What the reader must be told. Later steps append to it.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        metrics: Sequence[str] | None,
        x: str | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        self.first = FinishedRun(folders[0])
        self.game = load_game(self.first.game)
        self.words = wording_of(self.game, self.first.manifest["suite"]["name"])
        self.notices: list[str] = []
        runs = [self._read(folder) for folder in folders]
        self.roles = list(dict.fromkeys(role for run in runs for role in run.roles))
        self.is_study = any(run.from_study for run in runs)
        self.cluster_of = {id: cluster for run in runs for id, cluster in run.clusters.items()}
        self.ids = self._episode_ids(runs)
        self.x_metric = self._metric_on_x(runs, x)
        if self.x_metric and metrics:
            metrics = list(dict.fromkeys([*metrics, self.x_metric]))
        self.metrics, self.pooled_metrics = self._choose_metrics(runs, metrics)
        self._add_study_notices(runs)
        self.axis = Axis(self.game, runs, None if self.x_metric else x)
        placed = [copy for run in runs for copy in self.axis.place(run)]
        self.methods = group_into_methods(placed, self.is_study, self.notices)
        self.positions = sorted({run.position for run in placed})
        self.repetitions = _shared_repetitions(runs, self.metrics)
        by_repetition = (
            at_repetition(m, name) for m in self.repetitions for name in self.repetitions[m]
        )
        self._shared_answers = {
            metric: _common_answers(runs, metric) for metric in (*self.metrics, *by_repetition)
        }
        self.varying = self._varying_columns()
        self._renamed = self._resolve_names(runs, dict(renamed or {}))
        _log_hidden_settings(runs)

    def display_name(self, name: str, default: str = "") -> str:
        """Return what to print for an agent, column, metric or group, after `--rename`."""
        return self._renamed.get(name, default or name)

    def heading(self, position: float, metric: str) -> str:
        """Return the heading of the column of scores at one position."""
        return self.axis.ticks[position] if self.axis.name else self.display_name(metric)

    def label(self, method: Method, renamed: bool = True) -> str:
        """Return a method's name on one line. Without `renamed`, `--rename` is ignored."""
        names = self._renamed if renamed else {}
        uses = Counter(column.rpartition(".")[2] for column in self.varying)
        parts = []
        for column in filter(method.columns.get, self.varying):
            text = names.get(method.columns[column], method.columns[column])
            if column not in (*self.roles, "pairing"):
                short = column.rpartition(".")[2]
                text = f"{names.get(column, short if uses[short] == 1 else column)}={text}"
            parts.append(text)
        first_agent = method.columns[self.roles[0]]
        label = ", ".join(parts) or names.get(first_agent, first_agent)
        if method.oracle_role:
            label += " (oracle)"
        return f"{label} ({SEEN_NOTE})" if method.has_seen_the_data else label

    def direction(self, metric: str) -> int:
        """Return 1 if higher is better, -1 if lower is better, and 0 if that is unknown."""
        ranking = self.game.ranking
        declared = METRICS.component(metric).defaults.get("better") if metric in METRICS else None
        implied = {ranking.cost: "lower", ranking.judge: "higher", ranking.metric: "higher"}
        if metric.endswith(JUDGE_SUFFIX):
            implied.setdefault(metric, "lower")
        return {"higher": 1, "lower": -1}.get(declared or implied.get(metric, ""), 0)

    def answers(self, cell: Cell, metric: str) -> list[Answer]:
        """Return the answers over which a cell is scored."""
        return _common_answers(cell, metric) if self.is_study else self._shared_answers[metric]

    def bounds(self, metric: str) -> Bounds | None:
        rows = [run.row for method in self.methods for run in method.runs]
        return bounds_of(rows, metric.partition(" ")[0])  # It may be that of one repetition.

    def clusters(self, answers: Sequence[Answer]) -> Clusters:
        items = [self.cluster_of[id] for id, _ in answers]
        if not self.is_study:
            return Clusters(items)
        return study_clusters(items, [person for _, person in answers])

    def scores(self, cell: Cell, metric: str) -> Floats:
        """Return scores shaped [seeds, answers]. The runs of one seed are averaged."""
        answers = self.answers(cell, metric)
        seed_scores = [
            np.mean([[run.values[metric][answer] for answer in answers] for run in runs], 0)
            for runs in by_seed(cell)
        ]
        return np.array(seed_scores, float)

    def estimate(self, cell: Cell, metric: str, group: str = "") -> CellScore:
        """Return a cell's score, over all its answers or over those of one group."""
        scores, answers = self.scores(cell, metric), self.answers(cell, metric)
        if group:
            members = cell[0].groups[metric][group]
            indices = [index for index, answer in enumerate(answers) if answer in members]
            scores, answers = scores[:, indices], [answers[index] for index in indices]
        mean = self.clusters(answers).estimate(scores.mean(0), self.bounds(metric))
        sd = float(scores.mean(1).std(ddof=1)) if len(scores) > 1 else None
        interval, reason = (mean["low"], mean["high"]), mean.get("no_interval")
        return CellScore(mean["value"], *interval, mean["n"], reason, len(scores), sd)

    def invalid(self, cell: Cell, metric: str) -> float | None:
        """Return the percentage of invalid replies to show beside a cell's score, if any."""
        is_score = metric == self.game.ranking.metric and metric in self.metrics
        if not is_score or any(INVALID not in run.values for run in cell):
            return None
        answers = self.answers(cell, metric)
        return float(np.mean([run.values[INVALID][answer] for run in cell for answer in answers]))

    def _read(self, folder: Path) -> RunScores:
        run = FinishedRun(folder)
        require_same_data(run, self.first)
        return RunScores(run)

    def _metric_on_x(self, runs: Sequence[RunScores], x: str | None) -> str | None:
        """Return the metric that `--x` names. Budgets in two units meet only in measured bits."""
        if x is None and len(default_axes(self.game, runs)) > 1:
            x = "bits"
        if not x or settings_named(self.game, runs, x):
            return None
        if x not in METRICS and not any(x in run.row.metrics for run in runs):
            return None  # `Axis` says what it may be
        if cause := _why_not_comparable(runs, x):
            raise InputError(f"{x} cannot be the x axis: {cause}.")
        return x

    def _episode_ids(self, runs: Sequence[RunScores]) -> list[str]:
        ids = list(self.cluster_of)
        if not self.is_study:
            ids = [id for id in ids if all(id in run.clusters for run in runs)]
        if not ids:
            raise InputError("the runs share no episode.")
        if any(len(run.clusters) > len(ids) for run in runs):
            self.notices.append(
                f"The runs differ in length: the {len(ids)} shared {self.words.item}s count."
            )
        return ids

    def _add_study_notices(self, runs: Sequence[RunScores]) -> None:
        if any(SCRIPTED in run.people.values() for run in runs):
            self.notices.append(SCRIPTED_NOTICE)
        self.notices += left_out_notice({k: v for run in runs for k, v in run.left_out.items()})
        if self.is_study:
            self.notices.append(
                f"An interval counts participants as well as {self.words.units}, if its score has "
                f"at least {FEWEST_OF_EACH} of each."
            )
        for metric in self.metrics:
            if self.is_study and metric.endswith("rating"):
                self.notices.append(f"{metric} is a mean over sketches, of each one's mean rating.")

    def _choose_metrics(
        self, runs: Sequence[RunScores], requested: Sequence[str] | None
    ) -> tuple[list[str], list[str]]:
        """Return the comparable metrics that are means, and the metrics that are not means."""
        present = list(dict.fromkeys(name for run in runs for name in run.row.metrics))
        means, pooled = [], []
        for metric in requested or present:
            if metric not in present:
                raise unknown("metric of these runs", metric, present)
            if all(metric in run.measured and metric not in run.values for run in runs):
                pooled.append(metric)
            elif not (cause := _why_not_comparable(runs, metric)):
                means.append(metric)
            elif requested:
                raise InputError(f"{metric} cannot be reported: {cause}.")
            elif metric != INVALID:  # it stands beside the scores of the runs that have it
                self.notices.append(f"{metric} is left out: {cause}.")
        return means, pooled

    def _varying_columns(self) -> list[str]:
        """Return the columns that differ, except flags that follow from the choice of an agent."""
        seeded = {role for method in self.methods for role in method.seeded_roles}
        varying = [
            column
            for column in self.methods[0].columns
            if column in seeded or len({method.columns[column] for method in self.methods}) > 1
        ]
        implied = {
            column
            for seat in self.game.declaration.seats
            for rule in seat.settles
            for column in (rule, f"rules.{rule}")
            if {seat.kind, column} <= {*varying} and self._determines(seat.kind, column)
        }
        return [column for column in varying if column not in implied] or self.roles[:1]

    def _determines(self, column: str, other: str) -> bool:
        """Return whether one column's value always decides another's."""
        pairs = {(method.columns[column], method.columns[other]) for method in self.methods}
        return len(pairs) == len(dict(pairs))

    def _resolve_names(self, runs: Sequence[RunScores], renamed: dict[str, str]) -> dict[str, str]:
        """Check the names given to `--rename`, and expand the short names of settings."""
        known = {*self.metrics, *self.pooled_metrics, self.axis.name or ""}
        for method in self.methods:
            known |= {*method.columns, *method.columns.values()}
        known |= {group for run in runs for groups in run.groups.values() for group in groups}
        known.discard("")
        for name in sorted(renamed.keys() - known):
            if not (keys := settings_named(self.game, runs, name)):
                raise unknown("name to rename", name, sorted(known))
            renamed = dict.fromkeys(keys, renamed[name]) | renamed
        return renamed


def _why_not_comparable(runs: Sequence[RunScores], metric: str) -> str | None:
    for run in runs:
        if reason := run.row.metrics.get(metric, {"value": None}).get("reason"):
            return f"it is null for {run.folder.name}, since {reason}"
        if metric not in run.values:
            return f"{run.folder.name} has no mean of it (`isqa-bench score` adds one)"
    if not same_measure(*(run.identities[metric] for run in runs)):
        return "the runs measured it with different settings or code"
    return None


def _shared_repetitions(runs: Sequence[RunScores], metrics: Sequence[str]) -> dict[str, list[str]]:
    shared = {
        metric: [
            name
            for name in runs[0].repetitions.get(metric, ())
            if all(name in run.repetitions.get(metric, ()) for run in runs)
        ]
        for metric in metrics
    }
    return {metric: names for metric, names in shared.items() if names}


def _common_answers(runs: Sequence[RunScores], metric: str) -> list[Answer]:
    first, *others = (run.values[metric] for run in runs)
    return [answer for answer in first if all(answer in values for values in others)]


def _log_hidden_settings(runs: Sequence[RunScores]) -> None:
    """Tell the user which digests in the report stand for which paths and URLs."""
    hidden = {
        run.setting(key): value
        for run in runs
        for key, value in run.row.params.items()
        if run.setting(key) != str(value)
    }
    for digest, value in hidden.items():
        log.info("In the report, %s stands for %s.", digest, value)
