"""Measuring how well metrics predict human judgements of which sketches can be understood."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isqa_bench.interfaces.blame import blaming
from isqa_bench.interfaces.capabilities import supports
from isqa_bench.interfaces.metric import JUDGE_SUFFIX, DeviceMetric, Metric, PooledMetric, RunMetric
from isqa_bench.reports.numbers import missing_statistics, with_interval
from isqa_bench.runner.choices import Choice, Settings
from isqa_bench.runner.devices import choose_device
from isqa_bench.runner.metrics import choose_metrics
from isqa_bench.runner.options import Spec
from isqa_bench.runner.play import Progress
from isqa_bench.runner.scoring import measured_rows
from isqa_bench.stats.agreement import auc
from isqa_bench.stats.clusters import Clusters, Estimate
from isqa_bench.studies.study import MANIFEST
from isqa_bench_registry.errors import InputError

from ..episode import Episode
from .judgements import Judgements, load_ratings
from .recognition_data import load_recognition_data

_CONTROL = "ink"  # The control scores a sketch by its amount of ink.
_BATCH_SIZE = 64

_Statistic = Callable[[NDArray[np.bool_]], float]  # of the rows that a mask keeps


class Agreement(TypedDict):
    """The AUC over all pairs of judgements, and over the pairs of one picture."""

    auc: Estimate
    auc_within: Estimate


class MetricAgreement(Agreement):
    """A metric's agreement with people, and its paired differences from the control's."""

    metric: str
    minus_ink: Agreement | None


class Validation(TypedDict):
    """What `validate --json` prints. `units` counts the clusters, and `unit` says what one is."""

    sketches: int
    judgements: int
    units: int
    unit: str
    scripted: bool
    results: list[MetricAgreement]
    people: Agreement | None  # of each judgement with the others of its sketch


def validate_metrics(spec: Spec, folder: Path, images: Path | None, show: Progress) -> Validation:
    """Compare `spec.metrics` and the control with the human judgements in a folder.

    `images` is the data of a study's suite, if that has moved.
    """
    settings = Settings(spec.settings)
    names = [name for name in spec.metrics if name != _CONTROL]
    choices = choose_metrics(replace(spec, metrics=names), "isqa", settings).wanted
    settings.refuse_unknown_keys()
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    metrics = {choice: _build_metric(choice, spec.device) for choice in choices}
    judgements = _load_judgements(folder, spec, images)
    rows, episodes = judgements.rows, judgements.episodes
    ink = {sketch: float((1 - episode.canvas()).sum()) for sketch, episode in episodes.items()}
    results = [
        _metric_row(choice.name, rows, _score_sketches(choice, metric, judgements, show), ink)
        for choice, metric in metrics.items()
        if metric is not None
    ]
    return Validation(
        sketches=len(episodes),
        judgements=len(judgements.rows),
        units=judgements.rows["cluster"].nunique(),
        unit=judgements.cluster_noun,
        scripted=judgements.scripted,
        results=[*results, _metric_row(_CONTROL, rows, ink, None)],
        people=_agreement_between_people(rows),
    )


def _load_judgements(folder: Path, spec: Spec, images: Path | None) -> Judgements:
    if not (folder / MANIFEST).exists():
        return load_recognition_data(folder, spec.split, spec.limit)
    if spec.split:
        raise InputError(f"{folder} is a study, which has no --split.")
    return load_ratings(folder, images, spec.limit)


def format_validation(validation: Validation) -> str:
    """Return the results as a table with its legend."""
    results, clusters = validation["results"], f"{validation['unit']}s"
    cells = [_table_row(row["metric"], row, row["minus_ink"]) for row in results]
    if people := validation["people"]:
        cells.append(_table_row("other people", people, None))
    lines = [
        f"{validation['judgements']:,} judgements of {validation['sketches']:,} sketches, in "
        f"{validation['units']:,} {clusters}"
    ]
    if validation["scripted"]:
        lines.append("These raters are scripts, not people.")
    lines += [
        f"\n{pd.DataFrame(cells).to_string(index=False)}\n",
        "auc: of two judgements that differ, how often the metric prefers the sketch that was",
        "better understood. 0.5 is chance. auc_within: the same, for two sketches of one picture.",
        f"ink: a control, the amount of ink. [low, high]: 95% interval, over {clusters}.",
        "minus ink: the paired difference, which is significant if its interval excludes 0.",
    ]
    if people:
        lines.append(
            "other people: a reference, which predicts a judgement by the mean of its sketch's "
            f"others.\nIt covers the {people['auc']['n']:,} judgements that have any."
        )
    control = results[-1]
    lines += missing_statistics([("auc", control["auc"]), ("auc_within", control["auc_within"])])
    return "\n".join(lines)


def _table_row(name: str, agreement: Agreement, minus_ink: Agreement | None) -> dict[str, str]:
    return {
        "metric": name,
        "auc": _cell(agreement["auc"]),
        "minus ink": _cell(minus_ink["auc"]) if minus_ink else "",
        "auc_within": _cell(agreement["auc_within"]),
        "within, minus ink": _cell(minus_ink["auc_within"]) if minus_ink else "",
    }


def _cell(estimate: Estimate) -> str:
    return "null" if estimate["value"] is None else with_interval(estimate, 3)


def _build_metric(choice: Choice, device: str | None) -> Metric[Episode] | None:
    """Build a metric that scores single sketches. Any other is refused, or skipped under `all`."""
    metric: Metric[Episode] = choice.build()
    if supports(metric, PooledMetric) or supports(metric, RunMetric):
        if choice.optional:
            return None
        raise InputError(f"the metric {choice.name} gives no score for a sketch by itself.")
    if supports(movable := metric, DeviceMetric):
        with blaming(choice.component):
            movable.to(str(choose_device(device)))
    return metric


def _score_sketches(
    choice: Choice, metric: Metric[Episode], judgements: Judgements, show: Progress
) -> dict[str, float]:
    """Return each sketch's score, negated if lower is better for this metric."""
    episodes = judgements.episodes
    # The sketches of one picture go together, since a judge caches only its latest references.
    sketches = sorted(episodes, key=lambda sketch: episodes[sketch].sample.image_id)
    default = "lower" if choice.name.endswith(JUDGE_SUFFIX) else "higher"
    sign = -1 if choice.component.defaults.get("better", default) == "lower" else 1
    scores: dict[str, float] = {}
    for start in range(0, len(sketches), _BATCH_SIZE):
        show(f"Measuring {choice.name}", start, len(sketches))
        batch = {sketch: episodes[sketch] for sketch in sketches[start : start + _BATCH_SIZE]}
        with blaming(choice.component):
            rows = measured_rows(choice, metric, batch)
            scores |= {sketch: sign * row["value"] for sketch, row in rows.items()}
    return scores


def _metric_row(
    name: str, rows: pd.DataFrame, scores: Mapping[str, float], ink: Mapping[str, float] | None
) -> MetricAgreement:
    values = rows["sketch"].map(scores)
    minus_ink = _agreement(rows, values, rows["sketch"].map(ink)) if ink else None
    return {"metric": name, **_agreement(rows, values), "minus_ink": minus_ink}


def _agreement_between_people(rows: pd.DataFrame) -> Agreement | None:
    """Score each judgement by the mean of the other judgements of its sketch, if there are any."""
    rows = rows[rows.duplicated("sketch", keep=False)]
    if rows.empty:
        return None
    outcomes = rows.groupby("sketch")["outcome"]
    others = (outcomes.transform("sum") - rows["outcome"]) / (outcomes.transform("size") - 1)
    return _agreement(rows, others.round(12))


def _agreement(
    rows: pd.DataFrame, scores: "pd.Series[float]", baseline: "pd.Series[float] | None" = None
) -> Agreement:
    """Return both AUCs of a score for each row or, with a `baseline`, their differences."""
    clusters, outcomes = Clusters(rows["cluster"]), rows["outcome"].to_numpy()

    def estimate(groups: NDArray[np.intp]) -> Estimate:
        def auc_of(values: "pd.Series[float]") -> _Statistic:
            return lambda kept: auc(values.to_numpy()[kept], outcomes[kept], groups[kept])

        if baseline is None:
            return cast(Estimate, clusters.jackknife(auc_of(scores), (0, 1)))
        first, second = auc_of(scores), auc_of(baseline)
        return cast(Estimate, clusters.jackknife(lambda kept: first(kept) - second(kept), (-1, 1)))

    pictures = pd.factorize(rows["picture"])[0]
    return Agreement(auc=estimate(np.zeros_like(pictures)), auc_within=estimate(pictures))
