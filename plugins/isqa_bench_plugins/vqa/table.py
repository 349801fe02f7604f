"""A table of images, questions and answers."""

import re
from dataclasses import dataclass
from pathlib import Path

from .._shared.tables import Layout, Row, read_table
from .cells import answers_in

_ANSWER = re.compile(r"answers?(?:[_.-]?\d+)?")
_FILE_NAME = "file_name"  # of a Hugging Face image folder


@dataclass(frozen=True)
class Question:
    place: str
    image: str
    question: str
    answers: tuple[str, ...]
    answer_type: str


def read_questions(path: Path) -> list[Question]:
    layout = Layout(_column, ("image", "question", "answer"), aliases={_FILE_NAME: "image"})
    return [_question(row) for row in read_table(path, layout)]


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
