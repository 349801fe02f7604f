"""Finished runs: opening one, drawing its games, and adding metrics to it."""

import io
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from isqa_bench_registry.errors import InputError, IsqaError

from ..games import other_game
from ..games.isqa.episode import Episode
from ..games.isqa.records import from_record
from ..games.isqa.samples import Suite
from ..reports.picture import games_png
from ..runner.choices import Settings
from ..runner.data import Data, open_data, suite_of
from ..runner.metrics import choose_metrics
from ..runner.scoring import Scorer
from ..store.finished import FinishedRun, title_of
from .frames import results_frame
from .options import as_list, swept

log = logging.getLogger(__name__)

_SHOWN = 4


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Shown(Episode):
    """An episode that a notebook draws."""

    title: str = field(default="")

    def __repr__(self) -> str:
        return f"<Episode {self.sample.id}: {self.sample.question!r}, answered {self.answer!r}>"

    def _repr_png_(self) -> bytes:
        return games_png(self.title, [self])


class Run:
    """A finished run, from `load_run`. In a notebook it draws its first games."""

    _png = staticmethod(games_png)

    def __init__(self, finished: FinishedRun, data: Path | None, suite: Suite | None) -> None:
        self._finished, self._files, self._live = finished, data, suite
        self.folder = finished.folder

    @cached_property
    def episodes(self) -> list[Episode]:
        """In the suite's order. Each draws itself in a notebook."""
        title = title_of(self._finished.result)
        loaders: dict[str, Any] = {
            "_image": lambda image_id: self._data.suite.image(image_id),
            "_reference": lambda image_id: self._data.reference(image_id),
        }
        stored = (from_record(self._finished.records[id]) for id in self._finished.ids)
        names = [each.name for each in fields(Episode) if each.name not in loaders]
        return [
            _Shown(**{name: getattr(each, name) for name in names}, **loaders, title=title)
            for each in stored
        ]

    def summary(self) -> pd.DataFrame:
        """Its row of the frame that `run` returns."""
        return results_frame([{**self._finished.result, "run": str(self.folder)}])

    def questions(self) -> pd.DataFrame:
        """A row for each of `episodes`, with each metric's value where it read that one."""
        scores = {name: self._finished.scores(name)[1] for name in self._finished.metrics}
        return pd.DataFrame(
            {
                **self._facts(each),
                **{
                    name: rows.get(each.sample.id, {}).get("value") for name, rows in scores.items()
                },
            }
            for each in self.episodes
        )

    def _facts(self, episode: Any) -> dict[str, Any]:
        return {
            **{
                k: getattr(episode.sample, k) for k in ("id", "image_id", "question", "answer_type")
            },
            "truth": episode.sample.answers,
            "first_answer": episode.turns[0].answer,
            "answer": episode.answer,
            "rounds": len(episode.turns),
            "spent": episode.spent,
        }

    def picture(self, rows: Sequence[int] | None = None) -> Image.Image:
        """The games at these places of `episodes`, by default the first four."""
        chosen = self.episodes[:_SHOWN] if rows is None else [self.episodes[row] for row in rows]
        return Image.open(io.BytesIO(self._png(title_of(self._finished.result), chosen)))

    def score(
        self, metric: Any, *, settings: Mapping[str, Any] | None = None, device: str | None = None
    ) -> pd.DataFrame:
        """Add one metric or several to the stored run, with no replay, and return `summary()`."""
        wanted = as_list(metric), swept(settings), self._finished.game
        scorer = make_scorer(*wanted, self._data, device, long_lived=True)
        add_scores(self._finished, scorer)
        if scorer.failures:
            raise scorer.failures[0]
        return self.summary()

    @cached_property
    def _data(self) -> Data:
        return data_of(self._finished, self._files, self._live)

    def __repr__(self) -> str:
        return f"<Run {self.folder}>"

    def _repr_png_(self) -> bytes:
        return self._png(title_of(self._finished.result), self.episodes[:_SHOWN])


def load_run(folder: str | Path, *, data: str | Path | None = None, suite: Any = None) -> Run:
    """Open a finished run. Its pictures and new metrics need its suite, which is opened then.

    `data` is the suite's files, if they have moved, and `suite` the object, if it was a live one.
    """
    files = Path(data).expanduser() if data else None
    finished = FinishedRun(Path(folder).expanduser())
    other = other_game(finished.game, "opening")
    run: Run = (other.Run if other else Run)(finished, files, suite)
    return run


def data_around(run: FinishedRun, files: Path | None, live: Suite | None = None) -> Data:
    """The suite's first questions. A study's run has only some of those that it is `among`."""
    among = run.result.get("among", len(run.ids))
    return open_data(run.game, suite_of(run, files, live), among, str(run.folder))


def data_of(run: FinishedRun, files: Path | None, live: Suite | None = None) -> Data:
    data, wanted = data_around(run, files, live), set(run.ids)
    data.samples = [sample for sample in data.samples if sample.id in wanted]
    if [sample.id for sample in data.samples] != run.ids:
        raise InputError(f"{run.folder}: the suite no longer gives this run's questions.")
    return data


def suite_if_there(run: FinishedRun, files: Path | None) -> Suite | None:
    """Runs hold no images. Where the suite cannot be had, a page or figure does without them."""
    try:
        return suite_of(run, files)
    except IsqaError as error:
        if files:
            raise
        log.warning("The games are shown with no images: %s", error)
        return None


def make_scorer(
    metrics: Sequence[Any],
    values: Mapping[str, Sequence[Any]],
    game: str,
    data: Data,
    device: str | None,
    long_lived: bool = False,
) -> Scorer:
    settings = Settings(values)
    chosen, fallbacks = choose_metrics(metrics, settings, long_lived, game)
    settings.refuse_leftovers()

    from ..runner.devices import choose_device

    return Scorer(chosen, fallbacks, data, str(choose_device(device)))


def add_scores(run: FinishedRun, scorer: Scorer, quietly: bool = False) -> None:
    """A metric that gives no value now leaves its earlier one standing."""
    scores = scorer.score(run.stored, run.ids)
    for name, score in scores.metrics.items():
        if score["value"] is None and not quietly:
            log.warning("%s is null: %s", name, score["reason"])
    run.add_scores(scores.metrics, scores.files)
