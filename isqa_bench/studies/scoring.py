"""Scoring a study's runs. A metric that they were once scored with is kept up as they grow."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.games import games_of
from isqa_bench_registry.registries import DATASETS, METRICS

from ..interfaces.loading import load_game
from ..interfaces.metric import JUDGE_SUFFIX
from ..reports.console import progress_bar
from ..reports.picture import episodes_png
from ..runner.choices import Choice, Settings
from ..runner.metrics import Metrics, required_metrics, suite_metrics
from ..runner.options import Spec
from ..runner.rescoring import (
    DatasetLoader,
    add_scores,
    dataset_loader,
    make_scorer,
    recorded_metric,
)
from ..store.files import write_atomically
from ..store.finished import FinishedRun, title_of
from .runs import STALE
from .task import StudyRuns, task_named

log = logging.getLogger(__name__)

_PICTURED_EPISODES = 4


def score_runs(runs: StudyRuns, spec: Spec, with_judges: bool) -> list[IsqaError]:
    """Score a study's runs, and return the errors of any metrics that failed.

    Args:
        spec: The metrics to measure, their settings, the suite's files and the device.
        with_judges: If False, measure only the suite's standing metrics and those that the runs
            already have. Runs that are up to date are then only read.
    """
    if not runs.answers:
        return []
    task, folders = task_named(runs.study.terms["task"]), runs.all()
    stale, failures = _stale_metrics(folders), []
    if with_judges or stale or not all(run.metrics for run in folders):
        data = dataset_loader(folders[0], spec.data)
        metrics = _requested_metrics(folders[0], spec, with_judges, task.all_judges)
        failures += _measure(folders, metrics, data, spec.device)
        failures += _measure_again(folders, stale, data, spec.device)
        _write_pictures(folders, data)
    task.add_metrics(runs)
    return failures


def _requested_metrics(
    run: FinishedRun, spec: Spec, with_judges: bool, all_judges: bool
) -> Metrics:
    suite, settings = DATASETS.component(run.data["suite"]), Settings(spec.settings)
    if not with_judges:
        spec = replace(spec, metrics=required_metrics(suite))
    elif not spec.metrics and all_judges:
        names = (name for name in METRICS.names() if name.endswith(JUDGE_SUFFIX))
        judges = [name for name in names if run.game in games_of(METRICS.component(name))]
        spec = replace(spec, metrics=judges)
    metrics = suite_metrics(spec, suite, settings)
    settings.refuse_unknown_keys()
    fallbacks = {name: _on_all_episodes(metric) for name, metric in metrics.fallbacks.items()}
    return Metrics([_on_all_episodes(metric) for metric in metrics.wanted], fallbacks)


def _on_all_episodes(metric: Choice) -> Choice:
    """Turn off default subsampling: a study is small, and each rating needs its distance."""
    if "subsample" in metric.params and "subsample" not in metric.overrides:
        return metric.with_settings({"subsample": None})
    return metric


def _measure(
    runs: Sequence[FinishedRun], metrics: Metrics, data: DatasetLoader, device: str | None
) -> list[IsqaError]:
    with progress_bar() as show:
        scorer = make_scorer(metrics, runs[0], data, device, show)
        for run in runs:
            add_scores(run, scorer, quietly=True)
    return scorer.failures


def _stale_metrics(runs: Sequence[FinishedRun]) -> dict[str, Mapping[str, object]]:
    """Return the recorded parameters of each installed metric that has missed some episodes."""
    stale: dict[str, Mapping[str, object]] = {}
    installed = METRICS.names()
    for run in runs:
        for name, file in run.result["scores"].items():
            is_new = name in installed and name not in stale and _is_stale(runs, name)
            if is_new and (identity := run.stored.read_scores(file)[0]):
                stale[name] = identity["params"]
    return stale


def _is_stale(runs: Sequence[FinishedRun], metric: str) -> bool:
    scores = (run.result["metrics"].get(metric) for run in runs)
    return any(score is None or score.get("reason") == STALE for score in scores)


def _measure_again(
    runs: Sequence[FinishedRun],
    stale: Mapping[str, Mapping[str, object]],
    data: DatasetLoader,
    device: str | None,
) -> list[IsqaError]:
    """Measure, with their recorded parameters, the stale metrics that were not just measured."""
    failures = []
    for name, params in stale.items():
        if not any(name in run.metrics for run in runs) or _is_stale(runs, name):
            log.info("Measuring %s on the new answers.", name)
            try:
                failures += _measure(runs, Metrics([recorded_metric(name, params)]), data, device)
            except IsqaError as error:  # its files may have moved
                log.warning("%s cannot be measured as it was before: %s", name, error)
    return failures


def _write_pictures(runs: Sequence[FinishedRun], data: DatasetLoader) -> None:
    game = load_game(runs[0].game)
    for run in runs:
        episodes = [game.decode(run.records[id], data) for id in run.ids[:_PICTURED_EPISODES]]
        write_atomically(
            run.folder / "games.png", episodes_png(game, title_of(run.result), episodes)
        )
