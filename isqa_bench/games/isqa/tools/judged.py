"""Sketches that people have judged, as episodes that any of ISQA's metrics can measure."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from PIL.Image import Image

from isqa_bench.data.images import load_image, photo_files
from isqa_bench.data.tables import Layout, read_table
from isqa_bench.runner.rescoring import opening
from isqa_bench.studies.study import Study
from isqa_bench_registry.errors import InputError

from ..dataset import Questions
from ..episode import Episode, Turn
from ..people.rating_report import ratings_of
from ..records import from_record
from ..samples import Sample

_TABLE = Path("data/csv/sketchpad_basic_recog_group_data.csv")
_SKETCHES, _OBJECTS = Path("data/sketches/raw"), Path("experiments/recog/object")
_COLUMNS = {
    "fname": "sketch",
    "target": "picture",
    "correct": "outcome",
    "original_gameid": "cluster",
}
_TRUTHS = {"1": 1, "true": 1, "1.0": 1, "0": 0, "false": 0, "0.0": 0}
_SIZE = 224


@dataclass(frozen=True)
class Judged:
    """`rows` has one for each judgement: its `sketch`, that one's `picture`, and its `cluster`.

    Its `outcome` is higher where the sketch was better understood. `unit` says what a cluster is.
    """

    rows: pd.DataFrame
    episodes: Mapping[str, Episode]
    unit: str
    scripted: bool = False


def of_study(folder: Path, files: Path | None, limit: int | None) -> Judged:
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
    rows, runs = _most_judged(rows, limit), [*map(study.machine, range(len(study.teams)))]
    data = cast(Callable[[], Questions], opening(runs[0], files))
    named = zip(rows["sketch"], rows["team"], rows["item"], strict=True)
    episodes = {name: from_record(runs[team].records[item], data) for name, team, item in named}
    return Judged(rows, episodes, "image", study.scripted)


def of_recognition_data(folder: Path, split: str | None, limit: int | None) -> Judged:
    """Fan et al.'s layout. The sketches of one drawing game, by one person, are a cluster."""
    rows = _judgements(folder)
    if split:
        if split not in ("dev", "test"):
            raise InputError(f"--split {split}: the drawing games are split into dev and test.")
        is_dev = [hashlib.sha256(each.encode()).digest()[0] % 2 == 0 for each in rows["cluster"]]
        rows = rows[np.array(is_dev) == (split == "dev")]
    if (rows := _most_judged(rows, limit)).empty:
        raise InputError(f"{folder / _TABLE}: holds no judgement{' of this split' * bool(split)}.")
    objects = {each.stem: each for each in photo_files(folder / _OBJECTS)}
    for name in sorted({*rows["picture"]} - objects.keys()):
        raise InputError(f"{folder / _OBJECTS / name}.png is missing, and {_TABLE.name} names it.")
    suite, files = _Objects(objects), photo_files(folder / _SKETCHES)
    data = Questions(suite, None, str(folder))
    episodes = {}
    for name, picture in dict(zip(rows["sketch"], rows["picture"], strict=True)).items():
        start = name.removesuffix(".png")
        own = [e for e in files if e.name.startswith((f"{start}_", f"{start}."))]
        if len(own) != 1:
            raise InputError(
                f"{folder / _SKETCHES} has {len(own)} sketches whose names start {start}, and "
                f"{_TABLE.name} needs one."
            )
        episodes[name] = _episode(own[0], _sample(name, picture), data)
    return Judged(rows, episodes, "drawing game")


def _judgements(folder: Path) -> pd.DataFrame:
    if not (file := folder / _TABLE).is_file():
        raise InputError(
            f"{folder} is neither a study nor people's judgements of sketches: it lacks {_TABLE}."
        )
    judgements = []
    for row in read_table(file, Layout(lambda heading: heading.strip().casefold(), (*_COLUMNS,))):
        cells = {name: row.text(column) for column, name in _COLUMNS.items()}
        if not all(cells.values()) or cells["outcome"].lower() not in _TRUTHS:
            raise row.fault("give fname, target and original_gameID, and correct as 1 or 0")
        judgements.append({**cells, "outcome": _TRUTHS[cells["outcome"].lower()]})
    return pd.DataFrame(judgements, columns=[*_COLUMNS.values()])


def _most_judged(rows: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    counts = rows.groupby("sketch").size().sort_values(ascending=False, kind="stable")
    return rows[rows["sketch"].isin(counts.index[:limit])]


class _Objects:
    digest = ""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._images = {name: load_image(file, _SIZE) for name, file in files.items()}

    def samples(self, limit: int | None) -> Sequence[Sample]:
        return [_sample(name, name) for name in self._images][:limit]

    def image(self, image_id: str) -> Image:
        return self._images[image_id]


def _sample(id: str, picture: str) -> Sample:
    return Sample(id=id, image_id=picture, question="Which object is it?", answers=(picture,))


def _episode(file: Path, sample: Sample, data: Questions) -> Episode:
    ink = 255 - np.asarray(load_image(file, _SIZE).convert("L")).ravel()
    pixels = np.flatnonzero(ink).astype(np.int32)
    turn = Turn(pixels=pixels, ink=ink[pixels], answer="", raw_answer="")
    return Episode(sample=sample, size=(_SIZE, _SIZE), turns=(turn,), _data=lambda: data)
