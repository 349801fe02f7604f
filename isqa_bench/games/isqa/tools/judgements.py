"""Loading human judgements of sketches, with each sketch as an episode that metrics can read."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from PIL.Image import Image

from isqa_bench.channel.transcript import LEVELS, sparse_ink
from isqa_bench.data.images import load_image, photo_files
from isqa_bench.data.tables import Layout, read_table
from isqa_bench.runner.rescoring import dataset_loader
from isqa_bench.studies.study import MANIFEST, Study
from isqa_bench_registry.errors import InputError

from ..dataset import Questions, Sample
from ..episode import Episode, Turn, from_record
from ..people.rating_report import ratings_of

# The layout of Fan et al.'s (2020) data on sketch recognition.
_TABLE = Path("data/csv/sketchpad_basic_recog_group_data.csv")
_SKETCHES, _OBJECTS = Path("data/sketches/raw"), Path("experiments/recog/object")
_COLUMNS = {
    "fname": "sketch",
    "target": "picture",
    "correct": "outcome",
    "original_gameid": "cluster",
}
_OUTCOMES = {"1": 1, "true": 1, "1.0": 1, "0": 0, "false": 0, "0.0": 0}
_SIZE = 224


@dataclass(frozen=True)
class Judgements:
    """Human judgements of sketches.

    Attributes:
        rows: One for each judgement, with its `sketch`, that sketch's `picture`, its `cluster`, and
            an `outcome` that is higher where the sketch was better understood.
        episodes: The episode of each sketch.
        cluster_noun: What a cluster is, such as "image".
        scripted: Whether the raters were scripts, and not people.
    """

    rows: pd.DataFrame
    episodes: Mapping[str, Episode]
    cluster_noun: str
    scripted: bool = False


def load_judgements(
    folder: Path, split: str | None, limit: int | None, images: Path | None
) -> Judgements:
    """Load the `limit` most judged sketches of a study, or of a folder in Fan et al.'s layout.

    `images` is the data of a study's suite, if that has moved.
    """
    if not (folder / MANIFEST).exists():
        return _load_recognition_data(folder, split, limit)
    if split:
        raise InputError(f"{folder} is a study, which has no --split.")
    return _load_study(folder, images, limit)


def _load_study(folder: Path, images: Path | None, limit: int | None) -> Judgements:
    study = Study(folder)
    with closing(study.ledger):
        answers = study.ledger.answers()
    if study.terms["task"] != "rate" or not answers:
        raise InputError(f"{folder}: give a study of the task rate that has answers.")
    ratings = ratings_of(answers)
    rows = ratings.assign(
        sketch=ratings["team"].astype(str) + "/" + ratings["item"],
        picture=ratings["item"],
        cluster=ratings["item"],
        outcome=-ratings["rating"],
    )
    rows = _most_judged(rows, limit)
    runs = [study.machine(team) for team in range(len(study.teams))]
    data = cast(Callable[[], Questions], dataset_loader(runs[0], images))
    episodes = {
        sketch: from_record(runs[team].records[item], data)
        for sketch, team, item in zip(rows["sketch"], rows["team"], rows["item"], strict=True)
    }
    return Judgements(rows, episodes, "image", study.scripted)


def _load_recognition_data(folder: Path, split: str | None, limit: int | None) -> Judgements:
    """Load Fan et al.'s layout. One person drew all of a drawing game, so each is a cluster."""
    rows = _most_judged(_select_split(_read_rows(folder), split), limit)
    if rows.empty:
        of_split = " of this split" if split else ""
        raise InputError(f"{folder / _TABLE}: holds no judgement{of_split}.")
    objects = {file.stem: file for file in photo_files(folder / _OBJECTS)}
    if missing := set(rows["picture"]) - objects.keys():
        file = folder / _OBJECTS / min(missing)
        raise InputError(f"{file}.png is missing, and {_TABLE.name} names it.")
    data = Questions(_ObjectSuite(objects), None, str(folder))
    sketch_files, episodes = photo_files(folder / _SKETCHES), {}
    for sketch, picture in dict(zip(rows["sketch"], rows["picture"], strict=True)).items():
        stem = sketch.removesuffix(".png")
        matches = [file for file in sketch_files if file.name.startswith((f"{stem}_", f"{stem}."))]
        if len(matches) != 1:
            raise InputError(
                f"{folder / _SKETCHES} has {len(matches)} sketches whose names start {stem}, and "
                f"{_TABLE.name} needs one."
            )
        episodes[sketch] = _sketch_episode(matches[0], _question(sketch, picture), data)
    return Judgements(rows, episodes, "drawing game")


def _read_rows(folder: Path) -> pd.DataFrame:
    if not (file := folder / _TABLE).is_file():
        raise InputError(
            f"{folder} is neither a study nor human judgements of sketches: it lacks {_TABLE}."
        )
    rows = []
    for row in read_table(file, Layout(lambda heading: heading.strip().casefold(), (*_COLUMNS,))):
        cells = {name: row.text(column) for column, name in _COLUMNS.items()}
        if not all(cells.values()) or cells["outcome"].lower() not in _OUTCOMES:
            raise row.fault("give fname, target and original_gameID, and correct as 1 or 0")
        rows.append({**cells, "outcome": _OUTCOMES[cells["outcome"].lower()]})
    return pd.DataFrame(rows, columns=list(_COLUMNS.values()))


def _select_split(rows: pd.DataFrame, split: str | None) -> pd.DataFrame:
    """Keep the dev or the test half of the drawing games, which a hash of their ids divides."""
    if not split:
        return rows
    if split not in ("dev", "test"):
        raise InputError(f"--split {split}: the drawing games are split into dev and test.")
    is_dev = [hashlib.sha256(id.encode()).digest()[0] % 2 == 0 for id in rows["cluster"]]
    return rows[np.array(is_dev) == (split == "dev")]


def _most_judged(rows: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    counts = rows.groupby("sketch").size().sort_values(ascending=False, kind="stable")
    return rows[rows["sketch"].isin(counts.index[:limit])]


class _ObjectSuite:
    """The pictures of the sketched objects, as the suite from which metrics load images."""

    digest = ""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._images = {name: load_image(file, _SIZE) for name, file in files.items()}

    def samples(self, limit: int | None) -> Sequence[Sample]:
        return [_question(name, name) for name in self._images][:limit]

    def image(self, image_id: str) -> Image:
        return self._images[image_id]


def _question(id: str, picture: str) -> Sample:
    return Sample(id=id, image_id=picture, question="Which object is it?", answers=(picture,))


def _sketch_episode(file: Path, sample: Sample, data: Questions) -> Episode:
    """Return a one-round episode whose drawing is this image file."""
    [ink] = sparse_ink(LEVELS - np.asarray(load_image(file, _SIZE).convert("L"))[None])
    turn = Turn(pixels=ink.pixels, ink=ink.levels, answer="", raw_answer="")
    return Episode(sample=sample, size=(_SIZE, _SIZE), turns=(turn,), _data=lambda: data)
