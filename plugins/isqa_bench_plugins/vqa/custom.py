"""The `custom` suite: a lab's own photos and questions."""

import hashlib
import json
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

from isqa_bench import InputError, Sample, Source

from .colours import mentions_colour
from .photo_suite import PhotoSuite
from .table import Row, read_table


class Custom(PhotoSuite):
    def __init__(self, source: Source, skip_unreadable: bool) -> None:
        if source.data is None or source.data.is_dir():
            raise InputError("custom needs --data TABLE, a CSV, TSV or JSON Lines file.")
        if source.split:
            raise InputError("custom has no splits: give each split a table of its own.")
        self._table = source.data
        rows = read_table(source.data)
        questions: dict[tuple[str, str], list[Row]] = defaultdict(list)
        self._lines: dict[str, int] = {}
        for row in rows:
            image = posixpath.normpath(row.image.replace("\\", "/"))
            questions[image, row.question].append(row)
            self._lines.setdefault(image, row.line)
        samples = [_sample(*key, questions[key]) for key in sorted(questions)]
        super().__init__(samples, source.seed, skip_unreadable)
        if repeats := sorted(row.line for each in questions.values() for row in each[1:]):
            self.notes.append(
                f"{len(repeats):,} row(s), from line {repeats[0]}, repeat an image and question: "
                "their answers are added to that question's."
            )
        if colours := sum(mentions_colour(each.question) for each in samples):
            self.notes.append(f"{colours:,} question(s) speak of colour, which a sketch lacks.")

    def _file(self, image_id: str) -> Path:
        return self._table.parent / image_id

    def _fault(self, image_id: str) -> str | None:
        fault = super()._fault(image_id)
        return fault and f"{self._table.name}, line {self._lines[image_id]}: {fault}"


def _sample(image: str, question: str, rows: Sequence[Row]) -> Sample:
    """Nothing in it depends on the order of the table's rows or columns."""
    answers = sorted(answer for row in rows for answer in row.answers)
    return Sample(
        id=hashlib.sha256(json.dumps([image, question]).encode()).hexdigest()[:16],
        image_id=image,
        question=question,
        answers=tuple(answers),
        answer_type=max(row.answer_type for row in rows) or mode(map(_type_of, answers)),
    )


def _type_of(answer: str) -> str:
    if answer.lower() in ("yes", "no"):
        return "yes/no"
    return "number" if answer.isdecimal() else "other"
