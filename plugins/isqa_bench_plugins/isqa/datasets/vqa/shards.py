"""VQA v2 as the Hugging Face hub has it: a row for each question, with its photo."""

import sys
from collections.abc import Sequence
from pathlib import Path

from isqa_bench import Sample
from isqa_bench.kit import Layout, Row

from .cells import answers_in
from .embedded import Embedded
from .parquet import parquet_rows

_COLUMNS = ("question_id", "image_id", "question", "answers", "answer_type", "image")


def read_shards(files: Sequence[Path]) -> tuple[list[Sample], Embedded]:
    """Every question with its answers, in the order of their ids."""
    layout, photos = Layout(lambda name: name.strip().casefold(), _COLUMNS), Embedded()
    samples: dict[int, Sample] = {}
    for file in files:
        for row, group, place in parquet_rows(file, layout, _COLUMNS.__contains__):
            sample = _sample(row)
            if samples.setdefault(int(sample.id), sample) is not sample:
                raise row.fault(f"question {sample.id} is given more than once")
            photos.add(row, group, place, sample.image_id)
    return [samples[id] for id in sorted(samples)], photos


def _sample(row: Row) -> Sample:
    texts = {name: row.text(name) for name in _COLUMNS if name not in ("answers", "image")}
    if not (answers := answers_in(row, row.values("answers")[0])):
        raise row.fault("it has no answers. VQA publishes none for its test splits: use validation")
    for name, text in texts.items():
        if not text or (name.endswith("_id") and not text.isdecimal()):
            raise row.fault(f"its {name} is not a whole number" if text else f"it has no {name}")
    return Sample(
        id=str(int(texts["question_id"])),
        image_id=str(int(texts["image_id"])),
        question=texts["question"],
        answers=tuple(map(sys.intern, answers)),
        answer_type=sys.intern(texts["answer_type"]),
    )
