"""Measuring how well metrics predict human judgements of which sketches can be understood."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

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
from isqa_bench.stats.clusters import Clusters
from isqa_bench_registry.errors import InputError

from ..episode import Episode
from .judgements import Judgements, load_judgements

_CONTROL = "ink"  # The control scores a sketch by its amount of ink.
_BATCH_SIZE = 64


class Agreement(TypedDict):
    """One metric's AUC over all pairs of judgements, and over the pairs of one picture."""

    metric: str
    auc: Mapping[str, Any]
    auc_within: Mapping[str, Any]


class Validation(TypedDict):
    """What `validate --json` prints. `units` counts the clusters, and `unit` says what one is."""

    sketches: int
    judgements: int
    units: int
    unit: str
    scripted: bool
    results: list[Agreement]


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
    judgements = load_judgements(folder, spec.split, spec.limit, images)
    results = [
        _agreement(choice.name, _score_sketches(choice, metric, judgements, show), judgements)
        for choice, metric in metrics.items()
        if metric is not None
    ]
    episodes = judgements.episodes
    ink = {sketch: float((1 - episode.canvas()).sum()) for sketch, episode in episodes.items()}
    return Validation(
        sketches=len(episodes),
        judgements=len(judgements.rows),
        units=judgements.rows["cluster"].nunique(),
        unit=judgements.cluster_noun,
        scripted=judgements.scripted,
        results=[*results, _agreement(_CONTROL, ink, judgements)],
    )


def format_validation(validation: Validation) -> str:
    """Return the results as a table with its legend."""
    results, clusters = validation["results"], f"{validation['unit']}s"
    cells = [
        {"metric": row["metric"], "auc": _cell(row["auc"]), "auc_within": _cell(row["auc_within"])}
        for row in results
    ]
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
        *missing_statistics(
            [("auc", results[-1]["auc"]), ("auc_within", results[-1]["auc_within"])]
        ),
    ]
    return "\n".join(lines)


def _cell(estimate: Mapping[str, Any]) -> str:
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


def _agreement(metric: str, scores: Mapping[str, float], judgements: Judgements) -> Agreement:
    rows = judgements.rows
    values, outcomes = rows["sketch"].map(scores).to_numpy(), rows["outcome"].to_numpy()
    clusters, pictures = Clusters(rows["cluster"]), rows["picture"].to_numpy()
    return Agreement(
        metric=metric,
        auc=clusters.jackknife(lambda kept: auc(values[kept], outcomes[kept]), (0, 1)),
        auc_within=clusters.jackknife(
            lambda kept: auc(values[kept], outcomes[kept], pictures[kept]), (0, 1)
        ),
    )
