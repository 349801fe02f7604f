"""How well judges predict which sketches people understand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from isqa_bench.interfaces.capabilities import able
from isqa_bench.interfaces.metric import JUDGE_SUFFIX, DeviceMetric, Metric, PooledMetric, RunMetric
from isqa_bench.reports.numbers import gaps, with_interval
from isqa_bench.runner.choices import Choice, Settings
from isqa_bench.runner.devices import choose_device
from isqa_bench.runner.loading import blaming
from isqa_bench.runner.metrics import choose_metrics
from isqa_bench.runner.scoring import measured_rows
from isqa_bench.runner.spec import Spec
from isqa_bench.runner.sweep import Progress
from isqa_bench.stats.concordance import auc
from isqa_bench.stats.intervals import Clusters
from isqa_bench.studies.study import MANIFEST
from isqa_bench_registry.errors import InputError

from ..episode import Episode
from .judged import Judged, of_recognition_data, of_study

_CONTROL = "ink"
_BATCH = 64


def validate(spec: Spec, folder: Path, files: Path | None, show: Progress) -> dict[str, Any]:
    """`files` are those of a study's suite, if they have moved."""
    settings = Settings(spec.settings)
    named = [each for each in spec.metrics if each != _CONTROL]
    choices = choose_metrics(replace(spec, metrics=named), "isqa", settings).wanted
    settings.refuse_leftovers()
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    metrics = {each: _built(each, spec.device) for each in choices}
    if not (folder / MANIFEST).exists():
        judged = of_recognition_data(folder, spec.split, spec.limit)
    elif spec.split:
        raise InputError(f"{folder} is a study, which has no --split.")
    else:
        judged = of_study(folder, files, spec.limit)
    results = [
        _result(choice.name, _scores(choice, metric, judged, show), judged)
        for choice, metric in metrics.items()
        if metric is not None
    ]
    ink = {name: float((1 - each.canvas()).sum()) for name, each in judged.episodes.items()}
    return {
        "sketches": len(judged.episodes),
        "judgements": len(judged.rows),
        "units": judged.rows["cluster"].nunique(),
        "unit": judged.unit,
        "scripted": judged.scripted,
        "results": [*results, _result(_CONTROL, ink, judged)],
    }


def _built(choice: Choice, device: str | None) -> Metric[Episode] | None:
    metric: Metric[Episode] = choice.build()
    if able(metric, PooledMetric) or able(metric, RunMetric):
        if choice.optional:
            return None
        raise InputError(f"the metric {choice.name} gives no score for a sketch by itself.")
    if able(movable := metric, DeviceMetric):
        with blaming(choice.component):
            movable.to(str(choose_device(device)))
    return metric


def _scores(
    choice: Choice, metric: Metric[Episode], judged: Judged, show: Progress
) -> dict[str, float]:
    """Higher stands for better understood, so a metric for which lower is better is negated."""
    # Those of one picture stand together, since a judge keeps only its latest references.
    names = sorted(judged.episodes, key=lambda each: judged.episodes[each].sample.image_id)
    usual = "lower" if choice.name.endswith(JUDGE_SUFFIX) else "higher"
    sign = -1 if choice.component.defaults.get("better", usual) == "lower" else 1
    scores: dict[str, float] = {}
    for start in range(0, len(names), _BATCH):
        show(f"Measuring {choice.name}", start, len(names))
        some = {name: judged.episodes[name] for name in names[start : start + _BATCH]}
        with blaming(choice.component):
            rows = measured_rows(choice, metric, some)
            scores |= {name: sign * row["value"] for name, row in rows.items()}
    return scores


def _result(name: str, scores: dict[str, float], judged: Judged) -> dict[str, Any]:
    rows = judged.rows
    values, outcomes = rows["sketch"].map(scores).to_numpy(), rows["outcome"].to_numpy()
    clusters, pictures = Clusters(rows["cluster"]), rows["picture"].to_numpy()
    return {
        "metric": name,
        "auc": clusters.jackknife(lambda kept: auc(values[kept], outcomes[kept]), (0, 1)),
        "auc_within": clusters.jackknife(
            lambda kept: auc(values[kept], outcomes[kept], pictures[kept]), (0, 1)
        ),
    }


def validation_text(found: dict[str, Any]) -> str:
    results: Sequence[dict[str, Any]] = found["results"]
    keys = ("auc", "auc_within")
    cells = [
        {"metric": row["metric"]}
        | {key: "null" if row[key]["value"] is None else with_interval(row[key], 3) for key in keys}
        for row in results
    ]
    lines = [
        f"{found['judgements']:,} judgements of {found['sketches']:,} sketches, in "
        f"{found['units']:,} {found['unit']}s",
        *["These raters are scripts, not people."] * found["scripted"],
        f"\n{pd.DataFrame(cells).to_string(index=False)}\n",
        "auc: of two judgements that differ, how often the metric prefers the sketch that was",
        "better understood. 0.5 is chance. auc_within: the same, for two sketches of one picture.",
        f"ink: a control, the amount of ink. [low, high]: 95% interval, over {found['unit']}s.",
    ]
    return "\n".join([*lines, *gaps((key, results[-1][key]) for key in keys)])
