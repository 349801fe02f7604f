"""The official VQA v2 files."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from isqa_bench import InputError, Sample
from isqa_bench.kit import NoSplit, refuse_lfs_pointer

from .sources import advice, present

T = TypeVar("T")

_QUESTIONS = "v2_OpenEnded_mscoco_{}_questions.json"
_ANNOTATIONS = "v2_mscoco_{}_annotations.json"
_PREFERRED = "val2014"
_WITHOUT_ANSWERS = ("test2015", "test-dev2015")


def choose_split(folder: Path, asked: str | None) -> str:
    _require_answers(folder, asked)
    prefix, suffix = _QUESTIONS.split("{}")
    files = folder.glob(_QUESTIONS.format("*"))
    splits = sorted(file.name.removeprefix(prefix).removesuffix(suffix) for file in files)
    if not splits:
        raise InputError(
            f"{folder}: not a VQA v2 folder, which holds {_QUESTIONS.format('SPLIT')}. "
            f"{advice(folder / _QUESTIONS.format(asked or _PREFERRED))}"
        )
    split = asked or (splits[0] if len(splits) == 1 else _PREFERRED)
    if split not in splits:
        raise NoSplit.among(folder, split, splits)
    _require_answers(folder, split)
    return split


def has_split(folder: Path, split: str) -> bool:
    """Whether it has the questions of this split, or for * of any."""
    return any(folder.glob(_QUESTIONS.format(split)))


def _require_answers(folder: Path, split: str | None) -> None:
    if split in _WITHOUT_ANSWERS and not (folder / _ANNOTATIONS.format(split)).exists():
        raise InputError(
            f"{folder}: VQA publishes no annotations for {split}, so its questions have no "
            f"answers to score or train on. Use the split {_PREFERRED} or train2014."
        )


def image_file(folder: Path, split: str, image_id: str) -> Path:
    return folder / split / f"COCO_{split}_{int(image_id):012d}.jpg"


def read_image_ids(folder: Path, split: str) -> set[str]:
    """Of the photos that a split asks about."""
    questions = _read(folder / _QUESTIONS.format(split), "questions", _question)
    return {str(image_id) for image_id, _ in questions.values()}


def read_samples(folder: Path, split: str) -> list[Sample]:
    """Every question with its answers, in the order of their ids."""
    _require_answers(folder, split)
    question_file, annotation_file = (folder / n.format(split) for n in (_QUESTIONS, _ANNOTATIONS))
    questions = _read(question_file, "questions", _question)
    annotations = _read(annotation_file, "annotations", _annotation)
    shared = questions.keys() & annotations.keys()
    faults = [
        _fault(questions.keys() - shared, "without an annotation"),
        _fault(annotations.keys() - shared, "without a question"),
        _fault([id for id in shared if questions[id][0] != annotations[id][0]], "on another image"),
    ]
    if any(faults):
        raise InputError(
            f"{question_file} and {annotation_file.name} disagree: "
            f"{'; '.join(filter(None, faults))}."
        )
    return [
        Sample(
            id=str(id),
            image_id=str(image_id),
            question=question,
            answers=annotations[id][1],
            answer_type=annotations[id][2],
        )
        for id, (image_id, question) in sorted(questions.items())
    ]


def _question(entry: dict[str, Any]) -> tuple[int, str]:
    return int(entry["image_id"]), _text(entry["question"])


def _annotation(entry: dict[str, Any]) -> tuple[int, tuple[str, ...], str]:
    if not isinstance(entry["answers"], list) or not entry["answers"]:
        raise ValueError("it has no list of answers")
    return int(entry["image_id"]), tuple(map(_text, entry["answers"])), _text(entry["answer_type"])


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not text")
    return sys.intern(value)


def _read(path: Path, key: str, convert: Callable[[dict[str, Any]], T]) -> dict[int, T]:
    refuse_lfs_pointer(present(path))
    try:
        # Keeping only each answer's text takes far less memory than two million dictionaries.
        content = json.loads(path.read_bytes(), object_hook=lambda each: each.get("answer", each))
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
    if fault := _fault([id for id in counts if counts[id] > 1], "given more than once"):
        raise InputError(f"{path}: {fault}.")
    return dict(entries)


def _fault(ids: Collection[int], what: str) -> str:
    examples = ", ".join(map(str, sorted(ids)[:3]))
    return f"{len(ids)} question id(s) {what} (such as {examples})" if ids else ""
