"""Read VQA v2's questions and answers, from its official JSON files or from Parquet shards."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict, TypeVar

from isqa_bench import InputError, Sample
from isqa_bench.kit import Layout, NoSplit, Row, refuse_lfs_pointer

from . import download_advice, require_download
from .answers import parse_answers
from .parquet import EmbeddedPhotos, parquet_rows

T = TypeVar("T")

_QUESTIONS = "v2_OpenEnded_mscoco_{}_questions.json"
_ANNOTATIONS = "v2_mscoco_{}_annotations.json"
_DEFAULT_SPLIT = "val2014"
_SPLITS_WITHOUT_ANSWERS = ("test2015", "test-dev2015")
_PARQUET_COLUMNS = ("question_id", "image_id", "question", "answers", "answer_type", "image")


class _Entry(TypedDict, total=False):
    """An entry of either JSON file, before it is checked."""

    question_id: int
    image_id: int
    question: object
    answers: object
    answer_type: object


class _Question(NamedTuple):
    image_id: int
    text: str


class _Annotation(NamedTuple):
    image_id: int
    answers: tuple[str, ...]
    answer_type: str


def has_split(folder: Path, split: str) -> bool:
    """Return whether a folder has the questions of a split. "*" stands for any split."""
    return any(folder.glob(_QUESTIONS.format(split)))


def choose_split(folder: Path, requested: str | None) -> str:
    """Return the requested split, or else the folder's only split, or else val2014."""
    _require_answers(folder, requested)
    prefix, suffix = _QUESTIONS.split("{}")
    files = folder.glob(_QUESTIONS.format("*"))
    splits = sorted(file.name.removeprefix(prefix).removesuffix(suffix) for file in files)
    if not splits:
        raise InputError(
            f"{folder}: not a VQA v2 folder, which holds {_QUESTIONS.format('SPLIT')}. "
            f"{download_advice(folder / _QUESTIONS.format(requested or _DEFAULT_SPLIT))}"
        )
    split = requested or (splits[0] if len(splits) == 1 else _DEFAULT_SPLIT)
    if split not in splits:
        raise NoSplit.among(folder, split, splits)
    _require_answers(folder, split)
    return split


def _require_answers(folder: Path, split: str | None) -> None:
    if split in _SPLITS_WITHOUT_ANSWERS and not (folder / _ANNOTATIONS.format(split)).exists():
        raise InputError(
            f"{folder}: VQA publishes no annotations for {split}, so its questions have no "
            f"answers to score or train on. Use the split {_DEFAULT_SPLIT} or train2014."
        )


def image_file(folder: Path, split: str, image_id: str) -> Path:
    """Return the path of a photo in the official layout."""
    return folder / split / f"COCO_{split}_{int(image_id):012d}.jpg"


def read_image_ids(folder: Path, split: str) -> set[str]:
    """Return the ids of the photos that a split asks about."""
    questions = _read_entries(folder / _QUESTIONS.format(split), "questions", _question)
    return {str(question.image_id) for question in questions.values()}


def read_samples(folder: Path, split: str) -> list[Sample]:
    """Return every question of the official files with its answers, in the order of their ids."""
    _require_answers(folder, split)
    question_file = folder / _QUESTIONS.format(split)
    annotation_file = folder / _ANNOTATIONS.format(split)
    questions = _read_entries(question_file, "questions", _question)
    annotations = _read_entries(annotation_file, "annotations", _annotation)
    shared = questions.keys() & annotations.keys()
    mismatches = {
        "without an annotation": questions.keys() - shared,
        "without a question": annotations.keys() - shared,
        "on another image": {
            id for id in shared if questions[id].image_id != annotations[id].image_id
        },
    }
    if causes := [_describe_ids(ids, problem) for problem, ids in mismatches.items() if ids]:
        raise InputError(
            f"{question_file} and {annotation_file.name} disagree: {'; '.join(causes)}."
        )
    return [
        Sample(
            id=str(id),
            image_id=str(question.image_id),
            question=question.text,
            answers=annotations[id].answers,
            answer_type=annotations[id].answer_type,
        )
        for id, question in sorted(questions.items())
    ]


def _read_entries(path: Path, key: str, convert: Callable[[_Entry], T]) -> dict[int, T]:
    """Return the converted entries of the list under `key`, by their question ids."""
    refuse_lfs_pointer(require_download(path))
    try:
        # Keeping only each answer's text takes far less memory than two million dictionaries.
        content = json.loads(path.read_bytes(), object_hook=lambda item: item.get("answer", item))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error}).") from error
    if not isinstance(content, dict) or not isinstance(content.get(key), list):
        raise InputError(f"{path}: has no list of {key}.")
    entries = []
    for number, entry in enumerate(content[key], start=1):
        try:
            entries.append((int(entry["question_id"]), convert(entry)))
        except KeyError as error:
            raise InputError(f"{path}: entry {number} of {key} has no {error}.") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}: entry {number} of {key} is wrong ({error}).") from error
    counts = Counter(id for id, _ in entries)
    if repeated := [id for id, count in counts.items() if count > 1]:
        raise InputError(f"{path}: {_describe_ids(repeated, 'given more than once')}.")
    return dict(entries)


def _question(entry: _Entry) -> _Question:
    return _Question(int(entry["image_id"]), _text(entry["question"]))


def _annotation(entry: _Entry) -> _Annotation:
    answers = entry["answers"]
    if not isinstance(answers, list) or not answers:
        raise ValueError("it has no list of answers")
    image_id = int(entry["image_id"])
    return _Annotation(image_id, tuple(map(_text, answers)), _text(entry["answer_type"]))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not text")
    return sys.intern(value)


def _describe_ids(ids: Collection[int], problem: str) -> str:
    examples = ", ".join(map(str, sorted(ids)[:3]))
    return f"{len(ids)} question id(s) {problem} (such as {examples})"


def read_parquet_samples(files: Sequence[Path]) -> tuple[list[Sample], EmbeddedPhotos]:
    """Return every question of the hub's shards in the order of their ids, and their photos."""
    layout = Layout(lambda heading: heading.strip().casefold(), _PARQUET_COLUMNS)
    samples: dict[int, Sample] = {}
    photos = EmbeddedPhotos()
    for file in files:
        for row, position in parquet_rows(file, layout, _PARQUET_COLUMNS):
            sample = _parquet_sample(row)
            if int(sample.id) in samples:
                raise row.fault(f"question {sample.id} is given more than once")
            samples[int(sample.id)] = sample
            photos.add(row, position, sample.image_id)
    return [samples[id] for id in sorted(samples)], photos


def _parquet_sample(row: Row) -> Sample:
    texts = {name: row.text(name) for name in _PARQUET_COLUMNS if name not in ("answers", "image")}
    if not (answers := parse_answers(row, row.values("answers")[0])):
        raise row.fault("it has no answers. VQA publishes none for its test splits: use validation")
    for name, text in texts.items():
        if not text:
            raise row.fault(f"it has no {name}")
        if name.endswith("_id") and not text.isdecimal():
            raise row.fault(f"its {name} is not a whole number")
    return Sample(
        id=str(int(texts["question_id"])),
        image_id=str(int(texts["image_id"])),
        question=texts["question"],
        answers=tuple(map(sys.intern, answers)),
        answer_type=sys.intern(texts["answer_type"]),
    )
