"""Finished runs with their suites: for pictures, and for adding metrics with no replay."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.errors import IsqaError

from ..interfaces.dataset import Dataset
from ..interfaces.loading import load_game
from ..interfaces.suite import Suite
from ..store.finished import FinishedRun
from .choices import Settings
from .metrics import Metrics, choose_metrics
from .spec import Spec
from .suites import suite_of

if TYPE_CHECKING:
    from .scoring import Scorer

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


def make_scorer(metrics: Metrics, run: FinishedRun, data: Opening, device: str | None) -> "Scorer":
    """For this run, and any other on the same data, which must be there."""
    data()

    from .devices import choose_device
    from .scoring import Scorer

    return Scorer(metrics, load_game(run.game), data, str(choose_device(device)))


def add_scores(run: FinishedRun, scorer: "Scorer", quietly: bool = False) -> None:
    """A metric that gives no value now leaves its earlier one standing."""
    scores = scorer.score(run.stored, run.ids)
    for name, score in scores.metrics.items():
        if score["value"] is None and not quietly:
            log.warning("%s is null: %s", name, score["reason"])
    run.add_scores(scores.metrics, scores.files)
