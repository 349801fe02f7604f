"""Open finished runs from Python, draw their episodes, and add metrics to them."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from ..chat.session import chat_session
from ..interfaces.loading import load_game
from ..interfaces.suite import Suite
from ..reports.frames import episodes_frame, results_frame, transcripts_frame
from ..reports.picture import episodes_png
from ..runner.options import Spec, as_list, as_sweeps
from ..runner.rescoring import add_scores, dataset_loader, make_scorer, requested_metrics
from ..store.finished import FinishedRun, run_folders, title_of
from ..studies.current import expand_studies

Paths = str | Path | Sequence[str | Path] | pd.DataFrame

_SHOWN = 4


class Run:
    """A finished run, from `load_run`. In a notebook it displays its first episodes."""

    def __init__(self, finished: FinishedRun, data: Path | None, suite: Suite | None) -> None:
        self._finished, self._game = finished, load_game(finished.game)
        self._data = dataset_loader(finished, data, suite)
        self._png = partial(episodes_png, self._game, title_of(finished.result))
        self.folder = finished.folder

    @cached_property
    def episodes(self) -> list[Any]:
        """The run's episodes, in the suite's order. Each displays as a picture in a notebook."""
        records = map(self._finished.records.__getitem__, self._finished.ids)
        episodes = [self._game.decode(record, self._data) for record in records]
        for episode in episodes:
            getattr(episode, "__dict__", {})["_repr_png_"] = partial(self._png, [episode])
        return episodes

    def summary(self) -> pd.DataFrame:
        """Return this run's row of the frame that `run` returns."""
        return results_frame([self._finished.row])

    def questions(self) -> pd.DataFrame:
        """Return a row for each episode, with the value of each metric that read it."""
        return episodes_frame(self._finished)

    def transcripts(self) -> pd.DataFrame:
        """Return a row for each text that an agent attached to a move, such as a model's reply."""
        return transcripts_frame(self._finished)

    def picture(self, rows: Sequence[int] | None = None) -> Image.Image:
        """Draw the episodes with these indices, by default the first four."""
        chosen = self.episodes[:_SHOWN] if rows is None else [self.episodes[row] for row in rows]
        return Image.open(io.BytesIO(self._png(chosen)))

    def score(
        self,
        metric: object,
        *,
        settings: Mapping[str, object] | None = None,
        device: str | None = None,
    ) -> pd.DataFrame:
        """Add one metric or several to the stored run, with no replay, and return `summary()`."""
        spec = Spec(metrics=as_list(metric), settings=as_sweeps(settings), long_lived=True)
        scorer = make_scorer(
            requested_metrics(spec, self._finished), self._finished, self._data, device
        )
        with chat_session(self.folder.absolute().parent):
            add_scores(self._finished, scorer)
        if scorer.failures:
            raise scorer.failures[0]
        return self.summary()

    def __repr__(self) -> str:
        return f"<Run {self.folder}>"

    def _repr_png_(self) -> bytes:
        return self._png(self.episodes[:_SHOWN])


def load_run(
    folder: str | Path, *, data: str | Path | None = None, suite: Suite | None = None
) -> Run:
    """Open a finished run. Its suite is opened only when a picture or a new metric needs it.

    Args:
        folder: The run's folder.
        data: The path of the suite's files, if they have moved.
        suite: The suite itself, if you passed it to `run` as an object.
    """
    path, files = Path(folder).expanduser(), as_path(data)
    expand_studies([path], files)  # a study's run first gains the newest answers
    return Run(FinishedRun(path), files, suite)


def load_results(runs: Paths = "runs") -> pd.DataFrame:
    """Return the frame that `run` gives, for a folder of runs, a study, or a list of folders."""
    return results_frame([FinishedRun(folder).row for folder in folders_of(runs, None)])


def folders_of(runs: Paths, data: Path | None) -> list[Path]:
    """Return the folder of each run that `runs` refers to. A frame refers to its column `run`."""
    items = as_list(runs["run"] if isinstance(runs, pd.DataFrame) else runs)
    paths = [Path(item.folder if isinstance(item, Run) else item).expanduser() for item in items]
    return run_folders(expand_studies(paths, data))


def as_path(path: str | Path | None) -> Path | None:
    return Path(path).expanduser() if path else None
