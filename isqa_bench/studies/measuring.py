"""Scoring a study's runs. A metric that they have once had is kept up as they grow."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.games import games_of
from isqa_bench_registry.registries import DATASETS, METRICS

from ..interfaces.loading import load_game
from ..interfaces.metric import JUDGE_SUFFIX
from ..reports.console import progress_bar
from ..reports.picture import games_png
from ..runner.choices import Choice, Settings
from ..runner.metrics import Metrics, standing_metrics, suite_metrics
from ..runner.rescoring import Opening, add_scores, as_recorded, make_scorer, opening
from ..runner.spec import Spec
from ..store.files import write_atomically
from ..store.finished import FinishedRun, title_of

log = logging.getLogger(__name__)

_SHOWN = 4
OUTGROWN = "it has not measured the newest answers. Give it to `isqa-bench results` again."


def measure(
    runs: Sequence[FinishedRun], spec: Spec, judged: bool, every_judge: bool
) -> list[IsqaError]:
    """The errors of broken metrics."""
    earlier = _outgrown(runs)
    if not judged and not earlier and all(run.metrics for run in runs):
        return []

    data, game = opening(runs[0], spec.data), load_game(runs[0].game)
    metrics = _asked(runs[0], spec, judged, every_judge)
    failures = _add(runs, metrics, data, spec.device)
    for name, params in earlier.items():
        if not any(name in run.metrics for run in runs) or _lacking(runs, name):
            log.info("Measuring %s on the new answers.", name)
            try:
                metric = as_recorded(name, params)
                failures += _add(runs, Metrics([metric]), data, spec.device)
            except IsqaError as error:  # its files have moved, say
                log.warning("%s cannot be measured as it was before: %s", name, error)
    for run in runs:
        first = [game.decode(run.records[id], data) for id in run.ids[:_SHOWN]]
        write_atomically(run.folder / "games.png", games_png(game, title_of(run.result), first))
    return failures


def _add(
    runs: Sequence[FinishedRun], metrics: Metrics, data: Opening, device: str | None
) -> list[IsqaError]:
    with progress_bar() as show:
        scorer = make_scorer(metrics, runs[0], data, device, show)
        for run in runs:
            add_scores(run, scorer, quietly=True)
    return scorer.failures


def _lacking(runs: Sequence[FinishedRun], name: str) -> bool:
    scores = (run.result["metrics"].get(name, {"reason": OUTGROWN}) for run in runs)
    return any(each.get("reason") == OUTGROWN for each in scores)


def _outgrown(runs: Sequence[FinishedRun]) -> dict[str, Mapping[str, Any]]:
    """The parameters of each known metric that has measured only some of the games, by its name."""
    found, known = {}, METRICS.names()
    for run in runs:
        for name, file in run.result["scores"].items():
            wanted = name in known and name not in found and _lacking(runs, name)
            if wanted and (identity := run.stored.read_scores(file)[0]):
                found[name] = identity["params"]
    return found


def _asked(run: FinishedRun, spec: Spec, judged: bool, every_judge: bool) -> Metrics:
    suite, settings = DATASETS.component(run.data["suite"]), Settings(spec.settings)
    if not judged:
        spec = replace(spec, metrics=standing_metrics(suite))
    elif not spec.metrics and every_judge:
        judges = (METRICS.component(e) for e in METRICS.names() if e.endswith(JUDGE_SUFFIX))
        spec = replace(spec, metrics=[e.name for e in judges if run.game in games_of(e)])
    metrics = suite_metrics(spec, suite, settings)
    settings.refuse_leftovers()

    def whole(metric: Choice) -> Choice:
        """A study is small, and each of its ratings needs its distance."""
        reads_some = "subsample" in metric.params and "subsample" not in metric.overrides
        return metric.with_settings({"subsample": None}) if reads_some else metric

    return Metrics(
        [*map(whole, metrics.wanted)], {n: whole(e) for n, e in metrics.fallbacks.items()}
    )
