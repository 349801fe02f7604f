"""The suite `custom`: a user's own photos and questions, listed in a table."""

import hashlib
import json
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mode

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import Layout, NoSplit, Row, fair_form, read_table

from .formats.answers import parse_answers
from .formats.parquet import EmbeddedPhotos, image_bytes, image_cell, parquet_files, parquet_rows
from .photo_base import PhotoSuite, mentions_colour

_ANSWER_HEADING = re.compile(r"answers?(?:[_.-]?\d+)?")
_FILE_NAME = "file_name"  # the image column of a Hugging Face image folder
_COLUMNS = ("image", _FILE_NAME, "question", "answer", "answer_type")


@dataclass(frozen=True)
class QuestionRow:
    """One row of the table. `place` says where it is, such as "line 3"."""

    place: str
    image: str
    question: str
    answers: tuple[str, ...]
    answer_type: str


class Custom(PhotoSuite):
    """A suite with one sample for each distinct image and question in a table."""

    def __init__(
        self, source: Source, skip_unreadable: bool, colour_questions: bool, unseen_by: str | None
    ) -> None:
        by_question: dict[tuple[str, str], list[QuestionRow]] = defaultdict(list)
        self._first_places: dict[str, str] = {}
        self._names_in = cache(_names_by_nfc)
        repeats = []
        for row in self._read(source):
            image = posixpath.normpath(row.image.replace("\\", "/"))
            if (image, row.question) in by_question:
                repeats.append(row.place)
            by_question[image, row.question].append(row)
            self._first_places.setdefault(image, row.place)
        self._has_answer_type = {
            key for key, rows in by_question.items() if any(row.answer_type for row in rows)
        }
        samples = [_sample(*key, by_question[key]) for key in sorted(by_question)]
        super().__init__(samples, source.seed, skip_unreadable)
        if not colour_questions:
            self._drop_colour_questions()
            self._note_colour_questions_dropped(len(samples))
        self._drop_training_photos(unseen_by)
        if repeats:
            self.notes.append(
                f"{len(repeats):,} row(s), from {repeats[0]}, repeat an image and question: "
                "their answers are added to that question's."
            )

    def _read(self, source: Source) -> list[QuestionRow]:
        """Choose the split, and return all its rows."""
        files, self.split = parquet_files(source.data, source.split) if source.data else ([], None)
        if source.data is None or (source.data.is_dir() and not files):
            raise InputError(
                "custom needs --data TABLE: a CSV, TSV, JSON, JSON Lines or Parquet file, or a "
                "folder of Parquet files."
            )
        self._table = files[0] if files else source.data
        if files:
            rows, self._embedded = _read_parquet_questions(files)
            return rows
        if source.split:
            raise NoSplit("custom has no splits: give each split a table of its own.")
        return read_questions(source.data)

    def samples(self, limit: int | None) -> list[Sample]:
        """Return the first samples, with normalised answer types. The digest has the raw ones."""
        samples = super().samples(limit)
        if about_colour := sum(mentions_colour(sample.question) for sample in samples):
            self.notes.append(
                f"{about_colour:,} of the {len(samples):,} question(s) played are about colour, "
                "which a sketch lacks. --set suite.colour_questions=false drops them."
            )
        return [replace(sample, answer_type=self._normal_type(sample)) for sample in samples]

    def _normal_type(self, sample: Sample) -> str:
        """Return the answer type under which results group a sample."""
        if (sample.image_id, sample.question) in self._has_answer_type:
            name = unicodedata.normalize("NFKC", sample.answer_type).casefold().removesuffix(".")
            return re.sub(r" ?/ ?", "/", " ".join(name.split()))
        # `fair_form` turns "none" into 0, but "none" answers other questions than counts too.
        forms = (text if text.lower() == "none" else fair_form(text) for text in sample.answers)
        return mode(_answer_type(re.sub("[-.]", "", form)) for form in forms)

    def _file(self, image_id: str) -> Path:
        """Return a photo's path. macOS decomposes the accents in names, and the table does not."""
        path = self._table.parent
        if image_id.isascii():
            return path / image_id
        for part in Path(image_id).parts:
            path /= part if os.path.exists(path / part) else self._names_in(path).get(part, part)
        return path

    def _read_error(self, image_id: str) -> str | None:
        error = super()._read_error(image_id)
        if error is None or self._embedded:  # an embedded photo's error names its row already
            return error
        return f"{self._table.name}, {self._first_places[image_id]}: {error}"


def read_questions(path: Path) -> list[QuestionRow]:
    """Read the rows of a CSV, TSV, JSON or JSON Lines table."""
    return [_question_row(row) for row in read_table(path, _layout())]


def _read_parquet_questions(files: Sequence[Path]) -> tuple[list[QuestionRow], EmbeddedPhotos]:
    """Read Parquet files whose rows either all hold their photo or all give its path."""
    questions, photos = [], EmbeddedPhotos()
    first_with_path, first_empty = None, None
    for file in files:
        for row, position in parquet_rows(file, _layout(), _COLUMNS):
            cell = image_cell(row)
            content = image_bytes(cell)
            if content is None and (image := _image_path(row, cell)):
                first_with_path = first_with_path or row
            else:
                image = photos.add(row, position)
                if not content:
                    first_empty = first_empty or row
            other_cells = [(column, value) for column, value in row.cells if column != "image"]
            question = _question_row(replace(row, cells=[("image", image), *other_cells]))
            if len(files) > 1:
                question = replace(question, place=f"{file.name}, {row.place}")
            questions.append(question)
    if first_with_path and photos:
        raise (first_empty or first_with_path).fault("it holds no image, although other rows do")
    return questions, photos


def _image_path(row: Row, cell: object) -> str:
    """Return the path that a Parquet row gives for its photo, or "" if it gives none."""
    path = dict(cell).get("path") if isinstance(cell, tuple) else cell
    return row.as_text("image", path) or row.text(_FILE_NAME)


def _layout() -> Layout:
    return Layout(_column_name, ("image", "question", "answer"), aliases={_FILE_NAME: "image"})


def _column_name(heading: str) -> str:
    name = "_".join(heading.replace("\N{BYTE ORDER MARK}", "").casefold().split())
    return "answer" if _ANSWER_HEADING.fullmatch(name) else name


def _question_row(row: Row) -> QuestionRow:
    image = row.text("image") or row.text(_FILE_NAME)
    question = " ".join(row.text("question").split())
    answers = tuple(
        " ".join(answer.split())
        for cell in row.values("answer")
        for answer in parse_answers(row, cell)
    )
    for column, value in {"image": image, "question": question, "answer": answers}.items():
        if not value:
            raise row.fault(f"it has no {column}")
    return QuestionRow(row.place, image, question, answers, row.text("answer_type"))


def _sample(image: str, question: str, rows: Sequence[QuestionRow]) -> Sample:
    """Merge the rows of one question into a sample that does not depend on their order."""
    answers = sorted(answer for row in rows for answer in row.answers)
    return Sample(
        id=hashlib.sha256(json.dumps([image, question]).encode()).hexdigest()[:16],
        image_id=image,
        question=question,
        answers=tuple(answers),
        answer_type=max(row.answer_type for row in rows) or mode(map(_answer_type, answers)),
        match="fair",
    )


def _answer_type(answer: str) -> str:
    if answer.lower() in ("yes", "no"):
        return "yes/no"
    return "number" if answer.isdecimal() else "other"


def _names_by_nfc(folder: Path) -> dict[str, str]:
    """Map the composed (NFC) form of each name in a folder to the name as it is stored."""
    try:
        return {unicodedata.normalize("NFC", name): name for name in os.listdir(folder)}
    except (OSError, ValueError):  # `samples` reports the photos that are missing
        return {}
