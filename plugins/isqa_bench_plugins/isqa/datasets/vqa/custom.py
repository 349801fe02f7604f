"""The `custom` suite: a lab's own photos and questions."""

import hashlib
import json
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import mode

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import NoSplit, fair_form

from .colours import dropping_note, mentions_colour
from .parquet import parquet_files
from .photo_suite import PhotoSuite
from .table import Question, read_parquet_questions, read_questions


class Custom(PhotoSuite):
    def __init__(
        self, source: Source, skip_unreadable: bool, colour_questions: bool, unseen_by: str | None
    ) -> None:
        rows = self._read(source)
        questions: dict[tuple[str, str], list[Question]] = defaultdict(list)
        self._places: dict[str, str] = {}
        self._listings: dict[Path, dict[str, str]] = {}
        repeats = []
        for row in rows:
            image = posixpath.normpath(row.image.replace("\\", "/"))
            repeats += [row.place] * ((image, row.question) in questions)
            questions[image, row.question].append(row)
            self._places.setdefault(image, row.place)
        samples = [_sample(*key, questions[key]) for key in sorted(questions)]
        self._typed = {key for key, rows in questions.items() if any(r.answer_type for r in rows)}
        kept = [e for e in samples if colour_questions or not mentions_colour(e.question)]
        super().__init__(kept, source.seed, skip_unreadable)
        self._leave_out_seen(unseen_by)
        if not colour_questions:
            self.notes.append(dropping_note(len(samples), len(kept)))
        if repeats:
            self.notes.append(
                f"{len(repeats):,} row(s), from {repeats[0]}, repeat an image and question: "
                "their answers are added to that question's."
            )

    def _read(self, source: Source) -> list[Question]:
        files, self.split = parquet_files(source.data, source.split) if source.data else ([], None)
        if source.data is None or (source.data.is_dir() and not files):
            raise InputError(
                "custom needs --data TABLE: a CSV, TSV, JSON, JSON Lines or Parquet file, or a "
                "folder of Parquet files."
            )
        self._table = files[0] if files else source.data
        if files:
            rows, self._embedded = read_parquet_questions(files)
            return rows
        if source.split:
            raise NoSplit("custom has no splits: give each split a table of its own.")
        return read_questions(source.data)

    def samples(self, limit: int | None) -> list[Sample]:
        """The digest is of the types as they are spelled, and the groups of what they mean."""
        played = super().samples(limit)
        if colours := sum(mentions_colour(each.question) for each in played):
            self.notes.append(
                f"{colours:,} of the {len(played):,} question(s) played speak of colour, which a "
                "sketch lacks. --set suite.colour_questions=false drops them."
            )
        return [replace(each, answer_type=self._group(each)) for each in played]

    def _group(self, sample: Sample) -> str:
        if (sample.image_id, sample.question) in self._typed:
            name = unicodedata.normalize("NFKC", sample.answer_type).casefold().removesuffix(".")
            return re.sub(r" ?/ ?", "/", " ".join(name.split()))
        # "None" answers more than counts. A number is all digits but for its sign and its point.
        forms = (each if each.lower() == "none" else fair_form(each) for each in sample.answers)
        return mode(_type_of(re.sub("[-.]", "", each)) for each in forms)

    def _file(self, image_id: str) -> Path:
        """macOS stores accents apart from their letters, and the table's names have them joined."""
        path = self._table.parent
        if image_id.isascii():
            return path / image_id
        for part in Path(image_id).parts:
            path /= part if os.path.exists(path / part) else self._listing(path).get(part, part)
        return path

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            names = []
            with suppress(OSError, ValueError):  # `samples` names the photos that are missing
                names = os.listdir(folder)
            self._listings[folder] = {unicodedata.normalize("NFC", each): each for each in names}
        return self._listings[folder]

    def _fault(self, image_id: str) -> str | None:
        fault = super()._fault(image_id)
        if self._embedded:  # which names the row itself
            return fault
        return fault and f"{self._table.name}, {self._places[image_id]}: {fault}"


def _sample(image: str, question: str, rows: Sequence[Question]) -> Sample:
    """Nothing in it depends on the order of the table's rows or columns."""
    answers = sorted(answer for row in rows for answer in row.answers)
    return Sample(
        id=hashlib.sha256(json.dumps([image, question]).encode()).hexdigest()[:16],
        image_id=image,
        question=question,
        answers=tuple(answers),
        answer_type=max(row.answer_type for row in rows) or mode(map(_type_of, answers)),
        match="fair",
    )


def _type_of(answer: str) -> str:
    if answer.lower() in ("yes", "no"):
        return "yes/no"
    return "number" if answer.isdecimal() else "other"
