"""Finished runs with their suites: for pictures, and for adding metrics with no replay."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.dataset import Dataset
from ..interfaces.loading import load_game
from ..interfaces.suite import Suite
from ..store.finished import FinishedRun
from .choices import Choice, Settings
from .metrics import Metrics, choose_metrics
from .picks import pick_one
from .spec import Spec
from .suites import suite_of

if TYPE_CHECKING:
    from .scoring import Scorer
    from .sweep import Progress

log = logging.getLogger(__name__)

Opening = Callable[[], Dataset[Any]]


def opening(run: FinishedRun, files: Path | None, live: Suite | None = None) -> Opening:
    """What opens a run's suite when it is first needed. The run has its own items."""
    game = load_game(run.game)
    return cache(lambda: game.dataset(suite_of(run, files, live), 1, str(run.folder)))


def opening_if_there(run: FinishedRun, files: Path | None) -> Opening | None:
    """Runs hold no images. Where the suite cannot be had, a page or figure does without them."""
    data = opening(run, files)
    try:
        data()
    except IsqaError as error:
        if files:
            raise
        log.warning("The games are shown with no images: %s", error)
        return None
    return data


def asked_metrics(spec: Spec, run: FinishedRun) -> Metrics:
    settings = Settings(spec.settings)
    metrics = choose_metrics(spec, run.game, settings)
    settings.refuse_leftovers()
    return metrics


def make_scorer(
    metrics: Metrics,
    run: FinishedRun,
    data: Opening,
    device: str | None,
    show: "Progress | None" = None,
) -> "Scorer":
    """For this run, and any other on the same data, which must be there."""
    data()

    from .devices import choose_device
    from .scoring import Scorer

    return Scorer(metrics, load_game(run.game), data, str(choose_device(device)), show)


def add_scores(run: FinishedRun, scorer: "Scorer", quietly: bool = False) -> None:
    """A metric that gives no value now leaves its earlier one standing."""
    scores = scorer.score(run.stored, run.ids)
    for name, score in scores.metrics.items():
        if score["value"] is None and not quietly:
            log.warning("%s is null: %s", name, score["reason"])
    run.add_scores(scores.metrics, scores.files)


def score_on(run: FinishedRun, name: str, ids: Sequence[str]) -> dict[str, Any]:
    """Return a stored metric's score on some of a run's episodes. Nothing is measured or stored."""
    from .loading import blaming
    from .scoring import summary_of

    identity, rows = run.stored.read_scores(run.result["scores"][name])
    metric = as_recorded(name, identity["params"])
    with blaming(metric.component):
        return summary_of(metric.build(), run.stored, ids, rows)


def as_recorded(name: str, params: Mapping[str, Any]) -> Choice:
    """Return the installed metric of this name, with the parameters that a run recorded."""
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
