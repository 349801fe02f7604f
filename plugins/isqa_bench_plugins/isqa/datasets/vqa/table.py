"""A table of images, questions and answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from isqa_bench.kit import Layout, Row, read_table

from .cells import answers_in
from .embedded import Embedded, content_of, image_cell
from .parquet import parquet_rows

_ANSWER = re.compile(r"answers?(?:[_.-]?\d+)?")
_FILE_NAME = "file_name"  # of a Hugging Face image folder
_READ = ("image", _FILE_NAME, "question", "answer", "answer_type")


@dataclass(frozen=True)
class Question:
    place: str
    image: str
    question: str
    answers: tuple[str, ...]
    answer_type: str


def read_questions(path: Path) -> list[Question]:
    return [_question(row) for row in read_table(path, _layout())]


def read_parquet_questions(files: Sequence[Path]) -> tuple[list[Question], Embedded]:
    """The photos are all in the rows, or all in files whose paths the rows give."""
    questions, photos, named, blank = [], Embedded(), None, None
    for file in files:
        for row, group, place in parquet_rows(file, _layout(), _READ.__contains__):
            cell = image_cell(row)
            path = dict(cell).get("path") if isinstance(cell, tuple) else cell
            if content_of(cell) is None and (
                image := row.as_text("image", path) or row.text(_FILE_NAME)
            ):
                named = named or row
            else:
                image = photos.add(row, group, place)
                blank = blank or (None if content_of(cell) else row)
            others = [each for each in row.cells if each[0] != "image"]
            where = f"{file.name}, {row.place}" if files[1:] else row.place
            question = _question(replace(row, cells=[("image", image), *others]))
            questions.append(replace(question, place=where))
    if named and photos:
        raise (blank or named).fault("it has no image in it, as other rows have")
    return questions, photos


def _layout() -> Layout:
    return Layout(_column, ("image", "question", "answer"), aliases={_FILE_NAME: "image"})


def _column(heading: str) -> str:
    name = "_".join(heading.replace("\N{BYTE ORDER MARK}", "").casefold().split())
    return "answer" if _ANSWER.fullmatch(name) else name


def _question(row: Row) -> Question:
    image, question = row.text("image") or row.text(_FILE_NAME), _tidy(row.text("question"))
    answers = tuple(_tidy(each) for cell in row.values("answer") for each in answers_in(row, cell))
    for column, value in {"image": image, "question": question, "answer": answers}.items():
        if not value:
            raise row.fault(f"it has no {column}")
    return Question(row.place, image, question, answers, row.text("answer_type"))


def _tidy(text: str) -> str:
    return " ".join(text.split())
