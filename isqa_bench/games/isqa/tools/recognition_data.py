"""Loading two published datasets of sketches, and of whether people recognised them."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL.Image import Image

from isqa_bench.channel.svg import rasterize
from isqa_bench.channel.transcript import LEVELS, sparse_ink
from isqa_bench.data.conventions import TABLE_PATTERN, ConventionsFolder
from isqa_bench.data.images import load_image, photo_files
from isqa_bench.data.tables import Layout, read_table
from isqa_bench_registry.errors import InputError

from ..dataset import Questions, Sample
from ..episode import Episode, Turn
from .judgements import Judgements, most_judged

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


def load_recognition_data(folder: Path, split: str | None, limit: int | None) -> Judgements:
    """Load the `limit` most judged sketches of a folder in either layout."""
    if (folder / _TABLE).is_file():
        return _load_fan(folder, split, limit)
    if next(folder.glob(TABLE_PATTERN), None):
        return _load_conventions(ConventionsFolder(folder), split, limit)
    raise InputError(
        f"{folder} is neither a study nor human judgements of sketches: it lacks {_TABLE}, and "
        f"{TABLE_PATTERN}."
    )


def _load_fan(folder: Path, split: str | None, limit: int | None) -> Judgements:
    """Load Fan et al.'s layout. One person drew all of a drawing game, so each is a cluster."""
    rows = _select(_read_rows(folder / _TABLE), split, limit, folder / _TABLE)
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
        ink = LEVELS - np.asarray(load_image(matches[0], _SIZE).convert("L"))
        episodes[sketch] = _sketch_episode(ink, _question(sketch, picture), data)
    return Judgements(rows, episodes, "drawing game")


def _load_conventions(
    source: ConventionsFolder, split: str | None, limit: int | None
) -> Judgements:
    """Load the outsiders' judgements. A partner's are left out, as they rest on shared history."""
    trials = {source.sketch_file(trial).stem: trial for trial in source.outsiders}
    drawn = {source.sketch_file(trial).stem for own in source.pairs.values() for trial in own}
    if unknown := trials.keys() - drawn:
        raise InputError(
            f"{source.table}: it has judgements of {min(unknown)}, which no pair drew."
        )
    cells = [
        (source.sketch_file(trial).stem, trial.target, int(trial.correct), trial.pair)
        for trial in source.outsiders
    ]
    rows = _select(pd.DataFrame(cells, columns=[*_COLUMNS.values()]), split, limit, source.table)
    trials = {sketch: trials[sketch] for sketch in rows["sketch"]}
    candidates = {sketch: source.candidates(trial) for sketch, trial in trials.items()}
    files = {name: source.picture_file(name) for names in candidates.values() for name in names}
    suite, episodes = _ObjectSuite(files), {}
    dataset_of = cache(lambda names: _Candidates(suite, names, str(source.folder)))
    for sketch, trial in trials.items():
        try:
            ink = LEVELS * rasterize(source.svg(trial), (_SIZE, _SIZE))[0].numpy()
        except (InputError, ValueError) as error:
            raise InputError(f"{source.sketch_file(trial)}: {error}") from error
        sample, data = _question(sketch, trial.target), dataset_of(tuple(candidates[sketch]))
        episodes[sketch] = _sketch_episode(ink.round().astype(np.uint8), sample, data)
    return Judgements(rows, episodes, "pair")


def _read_rows(file: Path) -> pd.DataFrame:
    rows = []
    for row in read_table(file, Layout(lambda heading: heading.strip().casefold(), (*_COLUMNS,))):
        cells = {name: row.text(column) for column, name in _COLUMNS.items()}
        if not all(cells.values()) or cells["outcome"].lower() not in _OUTCOMES:
            raise row.fault("give fname, target and original_gameID, and correct as 1 or 0")
        rows.append({**cells, "outcome": _OUTCOMES[cells["outcome"].lower()]})
    return pd.DataFrame(rows, columns=list(_COLUMNS.values()))


def _select(rows: pd.DataFrame, split: str | None, limit: int | None, table: Path) -> pd.DataFrame:
    """Keep the most judged sketches of one half of the clusters, chosen by a hash of each id."""
    if split not in (None, "dev", "test"):
        raise InputError(f"--split {split}: the drawing games are split into dev and test.")
    if split:
        is_dev = [hashlib.sha256(id.encode()).digest()[0] % 2 == 0 for id in rows["cluster"]]
        rows = rows[np.array(is_dev) == (split == "dev")]
    if rows.empty:
        raise InputError(f"{table}: holds no judgement{' of this split' if split else ''}.")
    return most_judged(rows, limit)


class _ObjectSuite:
    """The pictures of the sketched objects, as the suite from which metrics load images."""

    digest = ""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._images = {name: load_image(file, _SIZE) for name, file in files.items()}

    def samples(self, limit: int | None) -> Sequence[Sample]:
        return [_question(name, name) for name in self._images][:limit]

    def image(self, image_id: str) -> Image:
        return self._images[image_id]


class _Candidates(Questions):
    """The pictures among which people chose. They are a sketch's distractors, however few."""

    def __init__(self, suite: _ObjectSuite, names: Sequence[str], name: str) -> None:
        super().__init__(suite, None, name)
        self._names = names

    def lineup(self, image_id: str, count: int) -> list[Image]:
        return [self.image(name) for name in self._names if name != image_id]


def _question(id: str, picture: str) -> Sample:
    return Sample(id=id, image_id=picture, question="Which object is it?", answers=(picture,))


def _sketch_episode(levels: NDArray[np.uint8], sample: Sample, data: Questions) -> Episode:
    """Return a one-round episode whose drawing has these levels of ink [H,W]."""
    [ink] = sparse_ink(levels[None])
    turn = Turn(pixels=ink.pixels, ink=ink.levels, answer="", raw_answer="")
    return Episode(sample=sample, size=(_SIZE, _SIZE), turns=(turn,), _data=lambda: data)
