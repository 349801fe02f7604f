"""Scoring a study's runs. A metric that they have once had is kept up as they grow."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.registries import DATASETS, METRICS

from ..api.runs import add_scores, data_around, load_run
from ..boards.submission import JUDGE_SUFFIX
from ..games import other_game
from ..runner.choices import Choice, Settings
from ..runner.metrics import suite_metrics
from ..runner.picks import pick_one
from ..runner.scoring import Scorer
from ..runner.spec import Spec
from ..store.finished import FinishedRun

log = logging.getLogger(__name__)

OUTGROWN = "it has not measured the newest answers. Give it to `isqa-bench results` again."


def measure(
    runs: Sequence[FinishedRun], spec: Spec, judged: bool, every_judge: bool
) -> list[IsqaError]:
    """The errors of broken metrics."""
    earlier = _outgrown(runs)
    if not judged and not earlier and all(run.metrics for run in runs):
        return []

    from ..runner.devices import choose_device

    data, device = data_around(runs[0], spec.data), str(choose_device(spec.device))
    metrics, fallbacks = _asked(runs[0], spec, judged, every_judge)
    failures = _add(runs, Scorer(metrics, fallbacks, data, device))
    for name, params in earlier.items():
        if not any(name in run.metrics for run in runs) or _lacking(runs, name):
            log.info("Measuring %s on the new answers.", name)
            try:
                metric = _as_before(name, params)
                failures += _add(runs, Scorer([metric], {}, data, device))
            except IsqaError as error:  # its files have moved, say
                log.warning("%s cannot be measured as it was before: %s", name, error)
    for run in runs:
        load_run(run.folder).picture().save(Path(run.folder, "games.png"))
    return failures


def _add(runs: Sequence[FinishedRun], scorer: Scorer) -> list[IsqaError]:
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


def _as_before(name: str, params: Mapping[str, Any]) -> Choice:
    metric = pick_one("metric", name)
    given = {key: _given(value) for key, value in params.items()}
    return metric.with_settings({k: v for k, v in given.items() if v != metric.params.get(k)})


def _given(stored: Any) -> Any:
    """A path is stored with the digest of what was there."""
    if not (isinstance(stored, Mapping) and "sha256" in stored):
        return stored
    path = stored.get("file") or stored["folder"]
    if not Path(path).expanduser().exists():
        raise InputError(f"{path}: no such file or folder.")
    return path


def _asked(
    run: FinishedRun, spec: Spec, judged: bool, every_judge: bool
) -> tuple[list[Choice], dict[str, Choice]]:
    """The metrics of this command, and their fallbacks."""
    suite, settings = DATASETS.component(run.data["suite"]), Settings(spec.settings)
    if not judged:
        spec = replace(spec, metrics=suite.defaults.get("metrics") or ["accuracy"])
    elif not spec.metrics and every_judge:
        spec = replace(spec, metrics=[e for e in METRICS.names() if e.endswith(JUDGE_SUFFIX)])
    other = other_game(run.game, "running")
    choose = other.referring_metrics if other else suite_metrics
    metrics, fallbacks = choose(spec, suite, settings)
    settings.refuse_leftovers()

    def whole(metric: Choice) -> Choice:
        """A study is small, and each of its ratings needs its distance."""
        reads_some = "subsample" in metric.params and "subsample" not in metric.overrides
        return metric.with_settings({"subsample": None}) if reads_some else metric

    return [*map(whole, metrics)], {name: whole(each) for name, each in fallbacks.items()}
