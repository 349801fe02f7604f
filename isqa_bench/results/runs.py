"""Compare finished runs: which metrics can be paired, and what a reader must be told."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import METRICS

from ..interfaces.game import optional_rules
from ..interfaces.loading import load_game, wording_of
from ..stats.clusters import Clusters
from ..stats.paired import Difference
from ..stats.spread import Bounds
from ..store.finished import SCRIPTED, FinishedRun, seen_notices, shared_ids
from ..store.latest import last_run, with_latest
from .comparison import NO_VERDICT, PairedScores, compare_family
from .rows import ResultRow

# Programs match these documented values of the key `verdict`, so they never change.
_VERDICT_CODES = {1: "higher", 0: "no clear difference", -1: "lower"}


@dataclass(frozen=True)
class RunSummary:
    """A run's row of results and its rules, without its episodes."""

    row: ResultRow
    rules: Mapping[str, object]

    @classmethod
    def of(cls, run: FinishedRun) -> "RunSummary":
        return cls(row_of(run), run.manifest["rules"])


@dataclass(frozen=True)
class RunDifference:
    """One metric of the run in the folder `run`, compared with the same metric of a baseline."""

    run: str
    metric: str
    baseline_value: float
    run_value: float
    difference: Difference

    def to_json(self) -> dict[str, object]:
        """Return the flat form that `compare --json` and `isqa_bench.compare` give."""
        fields = asdict(self)
        fields |= fields.pop("difference")
        tested = not self.difference.no_verdict
        return {**fields, "verdict": _VERDICT_CODES[self.difference.sign] if tested else NO_VERDICT}


@dataclass(frozen=True)
class RunComparison:
    """The result of `compare_runs`.

    Attributes:
        baseline: The baseline's folder.
        runs: The title of each run, by its folder, starting with the baseline.
        n: The number of episodes that all runs share.
        unit: The game's word for a cluster.
    """

    baseline: str
    runs: dict[str, str]
    n: int
    unit: str
    differences: list[RunDifference]
    notices: list[str]

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "differences": [line.to_json() for line in self.differences]}


def row_of(run: FinishedRun) -> ResultRow:
    """Return a finished run's row of results."""
    return ResultRow.from_json(run.row)


def is_from_study(run: FinishedRun) -> bool:
    """Return whether a run holds one participant's episodes, which differ from person to person."""
    return "among" in run.result


def compare_runs(runs: Sequence[FinishedRun]) -> RunComparison:
    """Compare each later run with the first on every metric, as one family of tests."""
    baseline, *others = runs
    ids, summaries = shared_ids(runs), [RunSummary.of(run) for run in runs]
    notices = comparability_notices(summaries)
    if any(len(run.ids) > len(ids) for run in runs):
        sizes = " and ".join(str(len(run.ids)) for run in runs)
        notices.append(f"The runs have {sizes} episodes: the {len(ids)} they share are compared.")
    notices += [
        f"{summary.row.title}: {summary.row.invalid:.1f}% of the model's replies were invalid."
        for summary in summaries
        if summary.row.invalid is not None
    ]
    family = {}
    for run in others:
        for metric in dict.fromkeys([*baseline.metrics, *run.metrics]):
            if reason := _why_not_comparable(run, baseline, metric):
                notices.append(f"{metric} is left out: {reason}.")
            else:
                family[str(run.folder), metric] = pair_runs(run, baseline, metric, ids)
    differences = run_differences(family)
    titles = with_latest(
        [summary.row.title for summary in summaries], [last_run(run.manifest) for run in runs]
    )
    return RunComparison(
        baseline=str(baseline.folder),
        runs={str(run.folder): title for run, title in zip(runs, titles, strict=True)},
        n=len(ids),
        unit=wording_of(load_game(baseline.game), summaries[0].row.suite).unit,
        differences=differences,
        notices=list(dict.fromkeys(notices)),
    )


def pair_runs(
    run: FinishedRun, baseline: FinishedRun, metric: str, ids: Sequence[str]
) -> PairedScores:
    """Return two runs' values of a metric, on those of the episodes that it read in both."""
    run_rows, baseline_rows = run.scores(metric)[1], baseline.scores(metric)[1]
    shared = [id for id in ids if id in run_rows and id in baseline_rows]
    return PairedScores(
        Clusters([run.records[id].unit for id in shared]),
        [run_rows[id]["value"] for id in shared],
        [baseline_rows[id]["value"] for id in shared],
        bounds_of([row_of(baseline), row_of(run)], metric),
    )


def run_differences(family: Mapping[tuple[str, str], PairedScores]) -> list[RunDifference]:
    """Test a family of paired runs, whose keys are a run's folder and a metric."""
    lines = []
    for key, difference in compare_family(family).items():
        before, after = np.ravel(family[key].baseline), np.ravel(family[key].scores)
        lines.append(RunDifference(*key, fmean(before), fmean(after), difference))
    return lines


def comparability_notices(runs: Sequence[RunSummary], with_settled: bool = True) -> list[str]:
    """Return what a reader must know before comparing these runs with the first.

    Without `with_settled`, nothing is said about a flag that follows from the choice of an agent,
    as the number of rounds follows from having no feedback.
    """
    game = load_game(runs[0].row.game)
    settled = {rule for seat in game.declaration.seats for rule in seat.settles}
    settled &= {flag.name for flag in game.declaration.flags}
    notices, unstored = [], optional_rules(game.rules)
    for run in runs[1:]:
        rules = ({**unstored, **each.rules} for each in (runs[0], run))
        for key, first, other in _differing_rules(*rules):
            notice = f"The rules differ: {key} is {first} against {other}."
            if key not in settled:
                notices.append(f"{notice} This is not a comparison on equal terms.")
            elif with_settled:
                notices.append(notice)
    for row in (run.row for run in runs):
        if role := row.oracle_role:
            notices.append(f"The {role} {row.agents[role]} sees {game.wording.truth}.")
        notices += [*seen_notices(row.to_json()), *game.remarks(row.to_json())]
    for run in runs:
        notices += [f"{name} is a script, not a person." for name in run.row.marked(SCRIPTED)]
    return list(dict.fromkeys(notices))


def without_scripted_marks(run: RunSummary) -> RunSummary:
    """Return a copy in which no agent is marked as a script that stands in for a person."""
    marks = {role: marks for role, marks in run.row.marks.items() if SCRIPTED not in marks}
    return replace(run, row=replace(run.row, marks=marks))


def _differing_rules(
    first: Mapping[str, object], other: Mapping[str, object]
) -> list[tuple[str, object, object]]:
    """Return each differing rule with both its values. A missing rule counts as switched off."""
    rules = [(key, first.get(key), other.get(key)) for key in {**first, **other}]
    return [(key, a, b) for key, a, b in rules if (a or None) != (b or None)]


def _why_not_comparable(run: FinishedRun, baseline: FinishedRun, metric: str) -> str | None:
    if metric not in baseline.metrics or metric not in run.metrics:
        return "not every run has it"
    if not same_measure(baseline.scores(metric)[0], run.scores(metric)[0]):
        return "the runs measured it with other settings or code"
    if not (is_mean(baseline, metric) and is_mean(run, metric)):
        return "it is not a mean over episodes"
    return None


def bounds_of(rows: Sequence[ResultRow], metric: str) -> Bounds | None:
    """Return the lowest and highest score of one episode. Not every stored score records them."""
    for row in rows:
        if bounds := row.metrics[metric].get("bounds"):
            return bounds[0], bounds[1]
    ranking = load_game(rows[0].game).ranking
    return ranking.bounds if metric == ranking.metric else None


def is_mean(run: FinishedRun, metric: str) -> bool:
    """Return whether a run's score is the mean of the metric's values for its episodes."""
    values = [row.get("value", math.nan) for row in run.scores(metric)[1].values()]
    return math.isclose(fmean(values), run.result["metrics"][metric]["value"], abs_tol=1e-12)


def measure_settings(identity: Mapping[str, Any]) -> dict[str, object]:
    """Return the parts of a metric's stored identity that decide its value for an episode."""
    params = {key: value for key, value in identity["params"].items() if key != "subsample"}
    return {"version": identity["version"], "SHA-256": identity["weights"], **params}


def same_measure(*identities: Mapping[str, Any]) -> bool:
    """Return whether values stored under these identities of one metric may be compared.

    A built-in metric changes only with its version. For any other, everything recorded must agree,
    and no value may have been measured before the metric was seen to change.
    """
    first, name = identities[0], identities[0]["name"]
    if any(measure_settings(identity) != measure_settings(first) for identity in identities):
        return False
    if first.get("live"):
        return True
    if name in METRICS and is_built_in(METRICS.component(name)):
        return _agree(identities, ["commits"])
    changed_at = max(identity.get("changed_at", "") for identity in identities)
    files_read = [identity.get("inputs", {}) for identity in identities]
    return (
        all(identity.get("measured_at", "") >= changed_at for identity in identities)
        and _agree(identities, ["commits", "source", "imports", "tensors"])
        and _agree(files_read, set().union(*files_read))
    )


def _agree(records: Sequence[Mapping[str, object]], keys: Iterable[str]) -> bool:
    """Return whether each key has one value among the records that have it."""
    by_key = ([record[key] for record in records if key in record] for key in keys)
    return all(value == values[0] for values in by_key for value in values)
