"""People's repeated reference, in the layout of Hawkins, Sano, Goodman and Fan's (2023) data."""

import hashlib
import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

from PIL.Image import Image
from pydantic import BaseModel, Field, ValidationError

from isqa_bench import InputError
from isqa_bench.kit import Layout, content_digests, load_image, read_table
from isqa_bench.referential import SIZE, Picture, Rules, Step

from .series import shuffled_trial

_Name = Annotated[str, Field(pattern=r"^[\w-][\w.-]*$")]  # It becomes a part of a file's name.
_BRACKETED_VIEW_BOX = re.compile(
    r'viewBox="\[([^"\]]*)\]"'
)  # That data has these, which SVG lacks.


class _Row(BaseModel):
    """One trial of the table. Its repetitions count from 0."""

    pair: _Name
    number: int
    repetition: Annotated[int, Field(ge=0)]
    condition: Literal["repeated", "control"]
    target: _Name
    correct: bool

    @property
    def group(self) -> str:
        return f"{'control ' if self.condition == 'control' else ''}{self.repetition + 1}"


_COLUMNS = {"pair": "orig_gameID", "number": "trialNum"}
_COLUMNS |= {name: name for name in ("repetition", "condition", "target", "correct")}


class RecordedSeries:
    """Each recorded pair's trials in their own order, with the sketches that were drawn in them."""

    split = None

    def __init__(self, folder: Path, seed: int) -> None:
        table = _only(folder, "data/experiment/*/*recog_data*.csv", "the table of trials")
        self._sketches = _only(folder, "data/sketches/*/svg", "the folder of sketches")
        self._folder, self._rows = folder, _read_pairs(table)
        self._order = sorted(self._rows, key=lambda pair: random.Random(f"{seed}/{pair}").random())
        self._load = cache(lambda name: load_image(self._object_file(name), SIZE))
        if missing := [file for file in self._files if not file.is_file()]:
            raise InputError(
                f"{missing[0]}: {table.name} needs this file, and it is missing, as are "
                f"{len(missing) - 1:,} others."
            )

    @cached_property
    def digest(self) -> str:
        """A hash of the trials, the sketches and the pictures."""
        digest = hashlib.sha256(repr(sorted(self._rows.items())).encode())
        digest.update(b"".join(content_digests(self._files).values()))
        return digest.hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        return [Picture(pair) for pair in self._order[:limit]]

    def image(self, picture: Picture) -> Image:
        return self._load(picture.label)

    def series(self, pair: Picture, rules: Rules) -> list[Step]:
        rows, pictures = self._rows[pair.id], defaultdict(list)
        for condition, name in sorted({(row.condition, row.target) for row in rows}):
            pictures[condition].append(Picture(f"{pair.id}/{name}", name))
        recorded = len(pictures["repeated"]), rows[-1].repetition + 1
        if (rules.candidates, rules.repetitions) != recorded:
            raise InputError(
                f"{self._folder}: its pairs had {recorded[0]} candidates and {recorded[1]} "
                "repetitions. Give those as --candidates and --set rules.repetitions."
            )
        return [
            Step(
                trial=shuffled_trial(
                    Picture(f"{pair.id}/{row.target}", row.target),
                    pictures[row.condition],
                    pair.id,
                    number,
                ),
                repetition=row.repetition + 1,
                is_control=row.condition == "control",
                recorded=self._svg(row),
            )
            for number, row in enumerate(rows)
        ]

    def recorded_scores(self, metric: str, ids: Sequence[str]) -> dict[str, dict[str, float]]:
        """Return the `success` or the `strokes-used` of these pairs of people, by repetition."""
        if metric not in ("success", "strokes-used"):
            return {}
        scores = {}
        for pair in ids:
            values = defaultdict(list)
            for row in self._rows[pair]:
                value = 100 * row.correct if metric == "success" else self._svg(row).count("<path")
                values[row.group].append(value)
            scores[pair] = {group: fmean(each) for group, each in values.items()}
        return scores

    @cached_property
    def _files(self) -> list[Path]:
        rows = [row for pair in sorted(self._rows) for row in self._rows[pair]]
        objects = sorted({self._object_file(row.target) for row in rows})
        return [*objects, *map(self._sketch_file, rows)]

    def _object_file(self, name: str) -> Path:
        return self._folder / "objects" / f"{name}.png"

    def _sketch_file(self, row: _Row) -> Path:
        return self._sketches / f"{row.pair}_{row.target}_{row.repetition:02d}.svg"

    def _svg(self, row: _Row) -> str:
        text = self._sketch_file(row).read_text(encoding="utf-8-sig")
        return _BRACKETED_VIEW_BOX.sub(r'viewBox="\1"', text)


def _only(folder: Path, pattern: str, what: str) -> Path:
    if len(found := sorted(folder.glob(pattern))) != 1:
        raise InputError(f"{folder}: it needs {what} at {pattern}, and has {len(found)} there.")
    return found[0]


def _read_pairs(table: Path) -> dict[str, list[_Row]]:
    """Return each pair's own trials in order. The table's other rows are outsiders' judgements."""
    pairs = defaultdict(list)
    for line in read_table(table, Layout(column=str.strip, needed=tuple(_COLUMNS.values()))):
        if line.text("version") not in ("", "refgame"):
            continue
        try:
            row = _Row.model_validate({key: line.text(name) for key, name in _COLUMNS.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            raise line.fault(f"{_COLUMNS[str(problem['loc'][0])]}: {problem['msg']}") from error
        pairs[row.pair].append(row)
    for rows in pairs.values():
        rows.sort(key=lambda row: row.number)
    _require_one_design(table, pairs)
    return dict(pairs)


def _require_one_design(table: Path, pairs: Mapping[str, Sequence[_Row]]) -> None:
    """Refuse pairs that cannot be played side by side, one repetition at a time."""
    if not pairs:
        raise InputError(f"{table}: it has no trials whose version is refgame.")
    first = next(iter(pairs))
    for pair, rows in pairs.items():
        repetitions = [row.repetition for row in rows]
        if len({(row.repetition, row.target) for row in rows}) < len(rows):
            raise InputError(f"{table}: the pair {pair} meets a target twice in one repetition.")
        if repetitions != sorted(row.repetition for row in pairs[first]):
            raise InputError(
                f"{table}: the pair {pair} has {len(rows)} trials, and every pair needs the "
                f"{len(pairs[first])} of {first}, in the order of their repetitions."
            )
        targets = Counter(condition for condition, _ in {(r.condition, r.target) for r in rows})
        if len(set(targets.values())) > 1:
            raise InputError(
                f"{table}: the pair {pair} needs as many controls as repeated targets."
            )
