"""Working with finished runs: reopening their data, and adding metrics without playing again."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.blame import blaming
from ..interfaces.loading import load_game
from ..interfaces.suite import Dataset, Suite
from ..store.finished import FinishedRun
from ..store.manifest import recorded_path
from .choices import Choice, Settings, pick_one
from .metrics import Metrics, choose_metrics
from .options import Spec
from .suites import suite_of

if TYPE_CHECKING:
    from .play import Progress
    from .scoring import Scorer

log = logging.getLogger(__name__)

DatasetLoader = Callable[[], Dataset[Any]]  # opens a run's suite when it is first called


def dataset_loader(
    run: FinishedRun, files: Path | None, live: Suite | None = None
) -> DatasetLoader:
    """Return a function that opens a run's suite, for content such as images.

    The run stores its own items, so only one item of the suite is read.
    """
    game = load_game(run.game)
    return cache(lambda: game.dataset(suite_of(run, files, live), 1, str(run.folder)))


def optional_dataset_loader(run: FinishedRun, files: Path | None) -> DatasetLoader | None:
    """Open a run's suite for a page or a figure, or warn and return None if that fails."""
    data = dataset_loader(run, files)
    try:
        data()
    except IsqaError as error:
        if files:
            raise
        log.warning("The episodes are shown with no images: %s", error)
        return None
    return data


def requested_metrics(spec: Spec, run: FinishedRun) -> Metrics:
    """Return the metrics that a spec asks to add to a run."""
    settings = Settings(spec.settings)
    metrics = choose_metrics(spec, run.game, settings)
    settings.refuse_unknown_keys()
    return metrics


def make_scorer(
    metrics: Metrics,
    run: FinishedRun,
    data: DatasetLoader,
    device: str | None,
    show: "Progress | None" = None,
) -> "Scorer":
    """Return a scorer for this run and any other on the same data."""
    data()  # missing data is reported before torch is imported

    from .devices import choose_device
    from .scoring import Scorer

    return Scorer(metrics, load_game(run.game), data, str(choose_device(device)), show)


def add_scores(run: FinishedRun, scorer: "Scorer", quietly: bool = False) -> None:
    """Score a run, and store the scores. A metric that is null now keeps its earlier value."""
    scores = scorer.score(run.stored, run.ids)
    for name, score in scores.metrics.items():
        if score["value"] is None and not quietly:
            log.warning("%s is null: %s", name, score["reason"])
    run.add_scores(scores.metrics, scores.files)


def score_on(run: FinishedRun, name: str, ids: Sequence[str]) -> dict[str, Any]:
    """Return a stored metric's score on a subset of a run's episodes, from its stored rows."""
    from .scoring import summary_of

    recorded, rows = run.stored.read_scores(run.result["scores"][name])
    metric = recorded_metric(name, recorded["params"])
    with blaming(metric.component):
        return summary_of(metric.build(), run.stored, ids, rows)


def recorded_metric(name: str, params: Mapping[str, object]) -> Choice:
    """Return the installed metric of this name, with the parameters that a run recorded."""
    metric, originals = pick_one("metric", name), {}
    for key, value in params.items():
        path = recorded_path(value)
        if path and not Path(path).expanduser().exists():
            raise InputError(f"{path}: no such file or folder.")
        originals[key] = path or value
    return metric.with_params(originals)
